#include "study/batches.h"
#include "study/commands.h"
#include "study/forecast.h"

static cb_status tabulate(cb_lab *lab) {
    const bool predict = lab->session->options->predict;
    if (predict) {
        CB_TRY(cb_lab_check_predictor(lab));
    }
    return cb_tabulate_batches(lab, predict);
}

cb_status cb_command_stats(cb_session *session) {
    return cb_lab_conduct(session, tabulate);
}
