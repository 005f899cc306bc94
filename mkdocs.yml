# The API reference, from the docstrings. `mkdocs build --strict` writes it to build/api.
site_name: crsbench API reference
docs_dir: docs/api
site_dir: build/api
use_directory_urls: false
theme: readthedocs
nav: [index.md, systems.md, neural.md, llm.md, metrics.md, datasets.md]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_source: false
            members_order: source
            filters: ["!^_"]
            extensions: [docs/signatures.py]
