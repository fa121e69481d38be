from critbatch.report.command import main

raise SystemExit(main())
