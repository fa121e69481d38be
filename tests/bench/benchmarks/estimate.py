"""The estimated steps of wide systems against those that a sweep measures. Nothing is timed."""

from bench.systems import saved_bags_of_words, saved_relu_features
from support.program import result


def measure(bench):
    relu = [*saved_relu_features(bench.folder, 3000, 4200), "--center"]
    text = [saved_bags_of_words(bench.folder)]
    for name, data, target in (
        ("ReLU features, ten classes", [*relu, "--one-hot"], 0.3),
        ("ReLU features, planted", [*relu, "--planted"], 0.03),
        ("bags of words, with y", text, 0.1),
        ("bags of words, planted", [*text, "--planted"], 0.05),
    ):
        options = [*data, "--batch", "1,16,256", "--target", target]
        estimated, measured = (
            result(command, *options)["sweeps"][0]["points"] for command in ("predict", "sweep")
        )
        for label, points in (("at its own alpha", estimated), ("at the sweep's", measured)):
            pairs = zip(points, measured, strict=True)
            bench.ratio(f"{name}, {label}", [a["predicted_steps"] / b["steps"] for a, b in pairs])
