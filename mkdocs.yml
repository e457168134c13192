# `scripts/docs` has tools/site write the pages to build/pages, and Zensical then builds this.
site_name: tfnative
docs_dir: build/pages
site_dir: build/site
use_directory_urls: false # so that the pages also open from the disk
extra_css: [reference/style.css]

theme:
  font: false # the site fetches nothing from another host
  features: [content.code.copy, navigation.footer, toc.follow]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

markdown_extensions:
  - attr_list
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # Anchors are then spelt as in the repository's own view of a page.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

nav:
  - Start:
      - Home: index.md
      - tutorial.md
      - glossary.md
  - Messages:
      - messages.md
      - tensors.md
      - ownership.md
      - schemas.md
      - extensions.md
  - Files and data:
      - files.md
      - checkpoints.md
      - records.md
      - datasets.md
      - columns.md
      - command-line.md
  - Servers and processes:
      - serving.md
      - services.md
      - processes.md
      - interop.md
  - Porting and testing:
      - porting.md
      - java.md
      - testing.md
  - C and C++:
      - cpp.md
      - pipelines.md
      - embedding.md
  - Python reference:
      - Overview: reference.md
      - reference/functions.md
      - reference/messages.md
      - reference/fields.md
      - reference/types.md
      - reference/pointers.md
      - reference/streams.md
      - reference/descriptors.md
      - reference/errors.md
      - reference/records.md
      - reference/checkpoints.md
      - reference/schemas.md
      - reference/serving.md
      - reference/interop.md
      - reference/testing.md
      - reference/java.md
      - reference/java-values.md
  - The project:
      - performance.md
      - proof.md
      - building.md
      - architecture.md
      - CHANGELOG.md
      - CONTRIBUTING.md
      - SECURITY.md
