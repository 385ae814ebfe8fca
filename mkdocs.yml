site_name: metricsdr
theme: readthedocs
markdown_extensions: [tables, fenced_code]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Using it:
      - worked-analyses.md
      - choosing-a-metric.md
      - reading-results.md
      - input-files.md
      - command-line.md
      - report.md
      - plots.md
      - from-r.md
  - Methods:
      - metric-sdr.md
      - estimators.md
      - influence.md
      - inference.md
      - prediction.md
  - Reference:
      - interface.md
      - paper-tables.md
      - performance.md
      - architecture.md
