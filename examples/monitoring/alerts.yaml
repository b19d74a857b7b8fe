# Prometheus alert rules. src-docs/monitoring.md explains the metrics, and src-docs/errors.md the cures.
groups:
  - name: camel-iceberg
    rules:
      - alert: IcebergOutage
        expr: iceberg_outages > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot reach its catalog or store"

      - alert: IcebergPartitionStuck
        expr: iceberg_partitions_stuck > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Kafka partitions of {{ $labels.instance }} are stuck on a failure; the log gives the record"

      - alert: IcebergCommitUnknown
        expr: increase(iceberg_commit_unknown_total[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "A commit to {{ $labels.table }} may or may not have landed; the log gives the snapshot to look for"

      - alert: IcebergInternalError
        expr: increase(iceberg_internal_errors_total[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has run out of memory or met a bug; the log gives the stack trace"

      - alert: IcebergCommitsFailing
        expr: increase(iceberg_commit_failures_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Commits to {{ $labels.table }} fail"

      # Keep the threshold above your batchPeriod.
      - alert: IcebergRowsWaiting
        expr: iceberg_uncommitted_age_seconds > 600
        labels:
          severity: warning
        annotations:
          summary: "Rows have waited ten minutes for a commit to {{ $labels.table }}"

      # Fit the threshold to the longest pause of your sources. The filter leaves out NaN.
      - alert: IcebergTableStale
        expr: time() - max by (table) (iceberg_last_commit_timestamp_seconds > 0) > 26 * 3600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.table }} has had no new rows for more than a day"

      - alert: IcebergRowsRejected
        expr: >-
          sum by (table) (rate(iceberg_rejected_rows_total[15m]))
          > 0.01 * sum by (table) (rate(iceberg_written_rows_total[15m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "More than one row in a hundred for {{ $labels.table }} is rejected"

      - alert: IcebergBackPressure
        expr: rate(iceberg_blocked_seconds_total[5m]) > 0.5 or rate(iceberg_source_paused_seconds_total[5m]) > 0.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The sources of {{ $labels.instance }} wait for room in the buffer most of the time"
