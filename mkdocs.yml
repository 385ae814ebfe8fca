site_name: metricsdr
theme: readthedocs
markdown_extensions: [tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            docstring_section_style: list
            heading_level: 3
            merge_init_into_class: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            filters: ["!^_"]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Using it:
      - worked-analyses.md
      - recipes.md
      - choosing-a-metric.md
      - unequal-data.md
      - surveys.md
      - input-files.md
      - command-line.md
      - report.md
      - reading-results.md
      - plots.md
      - from-r.md
  - Questions:
      - model.md
      - inference.md
      - effects.md
      - clusters.md
      - taxa.md
      - metric-sdr.md
      - many-predictors.md
      - influence.md
      - prediction.md
      - outcomes.md
  - Look-up:
      - interface.md
      - reference.md
      - estimators.md
      - paper-tables.md
      - performance.md
      - architecture.md
