# Keeps a table that other programs write: compacts it, expires old snapshots and removes orphans, now and then every hour.
# A table that a route creates needs only the last of these, since the others run beside its writes.
#
#   examples/run examples/routes/upkeep.yaml table=shop.orders
- route:
    id: maintenance
    from:
      uri: timer:maintenance
      parameters:
        delay: 0
        period: "{{period:1h}}"
      steps:
        - to:
            uri: "iceberg:{{table:shop.orders}}"
            parameters:
              warehouse: "{{warehouse:./lake}}"
              operation: compact
        - log: "Compacted ${body[dataFilesRemoved]} files into ${body[dataFilesAdded]}"
        - to:
            uri: "iceberg:{{table:shop.orders}}"
            parameters:
              warehouse: "{{warehouse:./lake}}"
              operation: expireSnapshots
              maxSnapshotAge: "{{history:7d}}"
              minSnapshots: "{{snapshots:10}}"
        - log: "Expired ${body[snapshotsExpired]} snapshots, and deleted ${body[filesDeleted]} files"
        - to:
            uri: "iceberg:{{table:shop.orders}}"
            parameters:
              warehouse: "{{warehouse:./lake}}"
              operation: removeOrphans
              # Longer than any write takes, whose files look like orphans until it commits.
              olderThan: 72h
        - log: "Removed ${body[filesDeleted]} orphans"
