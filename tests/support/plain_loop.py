"""Every method as a plain NumPy loop on w, over the rows that the program draws."""

import numpy as np

BATCHES = 6  # the purpose that keys the batches of a seed
WORD = 2**32


def _philox(key, low, high):
    """Philox4x32-10, as two 64-bit words."""
    k0, k1 = key % WORD, key // WORD
    c0, c1, c2, c3 = low % WORD, low // WORD, high % WORD, high // WORD
    for _ in range(10):
        first, second = 0xD2511F53 * c0, 0xCD9E8D57 * c2
        c0, c1, c2, c3 = (
            second // WORD ^ c1 ^ k0,
            second % WORD,
            first // WORD ^ c3 ^ k1,
            first % WORD,
        )
        k0, k1 = (k0 + 0x9E3779B9) % WORD, (k1 + 0xBB67AE85) % WORD
    return c1 * WORD + c0, c3 * WORD + c2


def iid_batch(rows, step, batch, worker=0):
    """Of repeat 0 under seed 0. Up to 64 rows are drawn outright."""
    assert batch <= 64
    key = _philox(0, 0, BATCHES)[0] + worker
    words = [word for pair in range((batch + 1) // 2) for word in _philox(key, pair, step)]
    return [word * rows >> 64 for word in words[:batch]]


def _preconditioner(x, fields, ridge):
    mu, axes = np.linalg.eigh(x @ x.T / len(x))  # the smaller matrix where x is wide
    kept = mu > 1e-10 * mu[-1]
    mu, axes = mu[kept][::-1] + ridge, (x.T @ axes[:, kept])[:, ::-1]
    axes /= np.linalg.norm(axes, axis=0)
    factors = np.minimum(1, mu[int(fields.get("top", 0))] / mu) * (mu / mu[0]) ** -fields.get(
        "power", 0
    )
    return lambda g: g + axes @ ((factors - 1)[:, None] * (axes.T @ g))


def iterates(method, x, y, batch, alpha, steps, ridge=0):
    """Yields the weights that are judged, and the rows seen, at steps 0 to `steps`."""
    name, _, text = method.partition(":")
    fields = dict(field.split("=") for field in text.split(",") if field)
    shape = fields.pop("schedule", None)
    fields = {key: float(value) for key, value in fields.items()}
    beta, beta2 = fields.get("beta", 0 if name == "sgd" else 0.9), fields.get("beta2", 0.999)
    precondition = _preconditioner(x, fields, ridge)
    w = v = squares = average = delayed = np.zeros((x.shape[1], y.shape[1]))
    local, workers = int(fields.get("local", 1)), int(fields.get("workers", 1))
    shards = np.split(np.arange(len(x)), [len(x) * j // workers for j in range(1, workers)])

    def gradient(w, t, size, worker=0):
        shard = shards[worker]
        rows = shard[iid_batch(len(shard), t, size // workers, worker)]
        return precondition(x[rows].T @ (x[rows] @ w - y[rows]) / len(rows) + ridge * w)

    seen = 0
    for t in range(steps + 1):
        yield average, seen
        changes = seen // fields.get("every", np.inf)
        size = int(
            min(batch * fields.get("grow", 1) ** changes, max(batch, fields.get("most", len(x))))
        )
        rate = alpha * min(1, (t + 1) / fields.get("warmup", 1)) * fields.get("drop", 1) ** changes
        rate *= {None: 1, "linear": 1 - t / steps, "cosine": np.cos(np.pi * t / steps / 2) ** 2}[
            shape
        ]
        seen += size
        if "local" in fields:
            if t % local == 0:
                copies = [w] * workers
            copies = [own - rate * gradient(own, t, size, j) for j, own in enumerate(copies)]
            if (t + 1) % local != 0:
                continue
            g, rate = w - np.mean(copies, axis=0), fields.get("outer", 1)
        elif "delay" in fields:
            g, delayed = delayed, gradient(w, t, size)
        else:
            g = gradient(w, t, size)
        if name == "adam":
            v, squares = beta * v + (1 - beta) * g, beta2 * squares + (1 - beta2) * g**2
            spread = np.sqrt(squares / (1 - beta2 ** (t + 1))) + fields.get("epsilon", 1e-8)
            w = w - rate * v / (1 - beta ** (t + 1)) / spread
        else:
            v = beta * v + g
            w = w - rate * (g + beta * v if name == "nesterov" else v)
        weight = 1 - fields.get("ema", 0)
        if "average" in fields:
            weight = (fields["average"] + 1) / (t // local + 1 + fields["average"])
        average = average + weight * (w - average)
