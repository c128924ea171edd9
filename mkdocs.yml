# The manual as a site: pip install ".[docs]" && mkdocs build --strict
site_name: gibbous
site_dir: build/site
use_directory_urls: false
theme: readthedocs
hooks: [.ci/manual.py]  # adds the README, and takes the navigation from its table of pages

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions: [sane_lists, pymdownx.superfences]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false
            docstring_options: {warn_missing_types: false}
            docstring_section_style: list
            filters: ["!^_", "!^(build|built|check_loaded|sample|latent_names|around)$"]
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
