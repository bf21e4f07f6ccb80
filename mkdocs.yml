# The manual as a site: `mkdocs build --strict` writes it to build/site, and `mkdocs serve` shows it.
site_name: ipdsim
site_description: Learning in repeated games, simulated fast and solved exactly.
site_dir: build/site
exclude_docs: |
  hooks.py
  __pycache__/
hooks: [docs/hooks.py]

theme:
  name: material
  font: false  # or every reader's browser would fetch one from Google
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            preload_modules: [analytic]
            docstring_style: numpy
            # Rule takes **parameters, which its subclasses declare.
            docstring_options: { warn_unknown_params: false, warn_missing_types: false }
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - Tutorials:
      - notebooks.md
      - tutorial.md
      - fitting-tutorial.md
  - How to:
      - Simulate a match: simulation.md
      - Solve a match: solving.md
      - Validate a simulation: validation.md
      - Write a rule: rules.md
      - Sweep over parameters: studies.md
      - Record every round: records.md
      - Examine what was learned: learned.md
      - Fit recorded play: fitting.md
      - Find equilibria, run tournaments: repeated-games.md
      - Find the mean dynamics: dynamics.md
      - Let strategies evolve: evolution.md
      - Draw random mutants: evolution-mutants.md
      - Simulate a population: populations.md
      - Solve a stochastic game: stochastic-games.md
      - Draw figures for a paper: figures.md
      - Explore in the browser: explorer.md
      - Contribute: contributing.md
  - Explanations:
      - How the solver works: method.md
      - How rules are solved: solving-rules.md
      - alpha-one.md
      - Hidaka's paper: paper.md
      - example-studies.md
      - evolution-experiments.md
      - Experiments with Q-learners: stochastic-experiments.md
      - fitting-checks.md
  - Reference:
      - command-line.md
      - api.md
      - games.md
      - strategies.md
      - Network files: networks.md
      - glossary.md
      - performance.md
      - references.md
