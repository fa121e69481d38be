"""The HTML report: `critbatch-report ARCHIVE... -o DIR`."""
