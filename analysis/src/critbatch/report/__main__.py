"""`python -m critbatch.report` is `critbatch-report`."""

from critbatch.report.command import main

if __name__ == "__main__":
    raise SystemExit(main())
