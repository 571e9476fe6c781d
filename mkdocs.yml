site_name: paimon_go
site_description: Apache Paimon tables from Python, with no JVM
site_dir: build/site
strict: true
# So the pages also work straight from a disk. Only the search needs a server.
use_directory_urls: false
exclude_docs: "*.py"

theme:
  name: readthedocs
  navigation_depth: 3
  # It would load a script from another site.
  highlightjs: false

extra_css:
  - site.css

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start: index.md
  - Tasks:
      - read-a-table.md
      - find-what-changed.md
      - undo-a-mistake.md
      - free-storage.md
      - erase-a-person.md
      - run-nightly-upkeep.md
      - load-and-merge.md
      - follow-a-table.md
      - connecting.md
      - test-a-pipeline.md
      - coming-from.md
  - Reference:
      - All pages: reference/index.md
      - Changes:
          - reference/changes/changes.md
          - reference/changes/audit-log.md
          - reference/changes/following.md
          - reference/changes/undo.md
      - Reading:
          - reference/reading/reading.md
          - reference/reading/filters.md
          - reference/reading/system-tables.md
          - reference/reading/variants-and-vectors.md
          - reference/reading/blobs.md
          - reference/reading/query-authorization.md
      - Writing:
          - reference/writing/writing.md
          - reference/writing/changing-rows.md
          - reference/writing/copying.md
          - reference/writing/schemas.md
          - reference/writing/merge-engines.md
          - reference/writing/buckets.md
          - reference/writing/file-indexes.md
          - reference/writing/lookups.md
          - reference/writing/row-ids.md
      - Upkeep:
          - reference/upkeep/expiry.md
          - reference/upkeep/maintenance.md
          - reference/upkeep/nightly-upkeep.md
          - reference/upkeep/erasure.md
          - reference/upkeep/activity.md
          - reference/upkeep/directories.md
      - Catalogs and stores:
          - reference/catalogs/catalogs.md
          - reference/catalogs/connection-options.md
          - reference/catalogs/rest-catalog.md
          - reference/catalogs/s3.md
      - Interfaces:
          - reference/interfaces/api.md
          - reference/interfaces/cli.md
          - reference/interfaces/go.md
          - reference/interfaces/sql.md
          - reference/interfaces/sql-changes.md
          - reference/interfaces/integrations.md
          - reference/interfaces/notebooks.md
      - What is supported:
          - reference/support/compatibility.md
          - reference/support/options.md
          - reference/support/file-formats.md
          - reference/support/limits.md
  - Inside:
      - performance.md
      - architecture.md
