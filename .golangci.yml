version: "2"

run:
  timeout: 10m
  build-tags: [paimon_debug]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - intrange
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    # Imports point downwards. Each rule closes one layer of docs/architecture.md to all of gocore below it: its files
    # are those that lie neither in a layer above nor in its own. A package that no rule names is at the bottom.
    depguard:
      rules:
        warehouse:
          files: [&all "**/gocore/**",
            &warehouse "!**/gocore/{catalog,internal/rest,internal/hive,internal/jdbc,internal/metastore}/**"]
          deny:
            - pkg: github.com/paimon-go/paimon_go/gocore/catalog
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/rest
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/hive
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/jdbc
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/metastore
        directories:
          files: [*all, *warehouse,
            &directories "!**/gocore/directory/**"]
          deny:
            - pkg: github.com/paimon-go/paimon_go/gocore/directory
        table:
          files: [*all, *warehouse, *directories,
            &table "!**/gocore/table/**"]
          deny:
            - pkg: github.com/paimon-go/paimon_go/gocore/table
        activity:
          files: [*all, *warehouse, *directories, *table,
            &activity "!**/gocore/activity/**"]
          deny:
            - pkg: github.com/paimon-go/paimon_go/gocore/activity
        changes:
          files: [*all, *warehouse, *directories, *table, *activity,
            &changes "!**/gocore/{audit,follow,write,compact,internal/views,internal/upkeep,internal/dml}/**"]
          deny:
            - pkg: github.com/paimon-go/paimon_go/gocore/audit
            - pkg: github.com/paimon-go/paimon_go/gocore/follow
            - pkg: github.com/paimon-go/paimon_go/gocore/write
            - pkg: github.com/paimon-go/paimon_go/gocore/compact
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/views
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/upkeep
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/dml
        jobs:
          files: [*all, *warehouse, *directories, *table, *activity, *changes,
            &jobs "!**/gocore/{scan,system,commit,ddl,maintain,internal/deletions,internal/liveness,internal/erasure,internal/timeline}/**"]
          deny:
            - pkg: github.com/paimon-go/paimon_go/gocore/scan
            - pkg: github.com/paimon-go/paimon_go/gocore/system
            - pkg: github.com/paimon-go/paimon_go/gocore/commit
            - pkg: github.com/paimon-go/paimon_go/gocore/ddl
            - pkg: github.com/paimon-go/paimon_go/gocore/maintain
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/deletions
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/liveness
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/erasure
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/timeline
        rows:
          files: [*all, *warehouse, *directories, *table, *activity, *changes, *jobs,
            &rows "!**/gocore/{merge,aggregate,datafile,deletionvector,fileindex,predicate,bucket,ingest,filewrite,internal/blob,internal/sorting,internal/change,internal/authorization}/**"]
          deny:
            - pkg: github.com/paimon-go/paimon_go/gocore/merge
            - pkg: github.com/paimon-go/paimon_go/gocore/aggregate
            - pkg: github.com/paimon-go/paimon_go/gocore/datafile
            - pkg: github.com/paimon-go/paimon_go/gocore/deletionvector
            - pkg: github.com/paimon-go/paimon_go/gocore/fileindex
            - pkg: github.com/paimon-go/paimon_go/gocore/predicate
            - pkg: github.com/paimon-go/paimon_go/gocore/bucket
            - pkg: github.com/paimon-go/paimon_go/gocore/ingest
            - pkg: github.com/paimon-go/paimon_go/gocore/filewrite
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/blob
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/sorting
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/change
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/authorization
        metadata:
          files: [*all, *warehouse, *directories, *table, *activity, *changes, *jobs, *rows,
            &metadata "!**/gocore/{meta,manifest,internal/versions,internal/lock,internal/rowid,internal/operation}/**"]
          deny:
            - pkg: github.com/paimon-go/paimon_go/gocore/meta
            - pkg: github.com/paimon-go/paimon_go/gocore/manifest
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/versions
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/lock
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/rowid
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/operation
        formats:
          files: [*all, *warehouse, *directories, *table, *activity, *changes, *jobs, *rows, *metadata,
            &formats "!**/gocore/{format,internal/filetype,internal/avrowrite}/**"]
          deny:
            - pkg: github.com/paimon-go/paimon_go/gocore/format
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/filetype
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/avrowrite
        values:
          files: [*all, *warehouse, *directories, *table, *activity, *changes, *jobs, *rows, *metadata, *formats,
            &values "!**/gocore/{storage,spec,instant,binaryrow,cast,spill,internal/shredding,internal/objectstore,internal/signin,internal/hadoop,internal/hadoopconf,internal/kerberos}/**"]
          deny:
            - pkg: github.com/paimon-go/paimon_go/gocore/storage
            - pkg: github.com/paimon-go/paimon_go/gocore/spec
            - pkg: github.com/paimon-go/paimon_go/gocore/instant
            - pkg: github.com/paimon-go/paimon_go/gocore/binaryrow
            - pkg: github.com/paimon-go/paimon_go/gocore/cast
            - pkg: github.com/paimon-go/paimon_go/gocore/spill
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/shredding
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/objectstore
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/signin
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/hadoop
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/hadoopconf
            - pkg: github.com/paimon-go/paimon_go/gocore/internal/kerberos
    lll:
      line-length: 120
      tab-width: 1
    misspell:
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: unused-parameter

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
