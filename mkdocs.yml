site_name: memory-protocol
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
markdown_extensions: [tables, pymdownx.superfences, toc]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., providers, conformance]
          options:
            show_root_heading: true
            show_source: false
            inherited_members: true
            separate_signature: true
            show_signature_annotations: true
            members_order: source
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
nav:
  - Quick start: index.md
  - Guides:
      - guides/coding-agents.md
      - guides/mcp.md
      - guides/mounts.md
      - guides/conversations.md
      - guides/cognition.md
      - guides/history.md
      - guides/applications.md
      - guides/context.md
      - guides/langgraph.md
      - guides/grpc.md
      - guides/http.md
      - guides/team-server.md
      - guides/ui.md
      - Keep memory tidy: guides/tidy.md
      - guides/write-a-provider.md
      - guides/certify.md
      - guides/plugin-hosts.md
  - Reference:
      - reference/recall.md
      - reference/stores.md
      - reference/markdown-folders.md
      - reference/import-export.md
      - reference/access.md
      - reference/cli.md
      - reference/python.md
      - reference/api.md
  - Specification:
      - spec/index.md
      - spec/core.md
      - spec/extensions.md
      - spec/cognition.md
      - spec/store.md
      - spec/rulings.md
  - architecture.md
  - figures.md
  - comparison.md
