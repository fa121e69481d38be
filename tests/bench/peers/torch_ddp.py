"""torch_ddp.py PIXELS.npy ALPHA BATCH STEPS: prints the seconds of PyTorch DDP on 2 ranks."""

import os
import sys
import tempfile
import time

import numpy as np
import torch
import torch.distributed as dist

RANKS = 2
WARM_UP = 20  # steps; DDP sets up its buckets in the first ones


def train(rank, meeting_place, path, alpha, batch, steps):
    dist.init_process_group("gloo", f"file://{meeting_place}", rank=rank, world_size=RANKS)
    x = torch.from_numpy(np.array_split(np.load(path), RANKS)[rank] / 255)
    linear = torch.nn.Linear(x.shape[1], 1, bias=False, dtype=torch.float64)
    model = torch.nn.parallel.DistributedDataParallel(linear)
    optimizer = torch.optim.SGD(model.parameters(), lr=alpha)
    for count in (WARM_UP, steps):
        start = time.perf_counter()
        for _ in range(count):
            optimizer.zero_grad()
            rows = x[torch.randint(len(x), (batch // RANKS,))]
            (model(rows).square().mean() / 2).backward()
            optimizer.step()
    if rank == 0:
        print(time.perf_counter() - start)
    dist.destroy_process_group()


if __name__ == "__main__":
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    with tempfile.TemporaryDirectory() as folder:
        options = (sys.argv[1], float(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
        torch.multiprocessing.spawn(train, (f"{folder}/ranks", *options), nprocs=RANKS)
