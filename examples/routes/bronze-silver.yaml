# Files of orders -> a bronze table with each order as it last came -> a silver table of the paid ones, without addresses.
#
#   mkdir -p inbox && cp examples/routes/orders.jsonl inbox/
#   examples/run examples/routes/bronze-silver.yaml
#   echo '{"id": 1, "status": "refunded", "total": 25.0}' > inbox/refund.jsonl    # in another terminal
- route:
    id: bronze
    from:
      uri: "file:{{inbox:inbox}}"
      parameters:
        move: ../done
        moveFailed: ../failed
      steps:
        - to:
            uri: iceberg:bronze.orders
            parameters:
              warehouse: "{{warehouse:./lake}}"
              schemaEvolution: true
              operation: upsert
              keys: id

# Each change is applied exactly once, because the silver table stores the feed's position with its rows.
- route:
    id: silver
    from:
      uri: iceberg:bronze.orders
      parameters:
        warehouse: "{{warehouse:./lake}}"
        onChange: emit
        # An order that is no longer paid comes as a DELETE.
        filter: status = 'paid'
        select: id, total
      steps:
        # A new table gets the keys of the bronze one.
        - to:
            uri: iceberg:silver.paid_orders
            parameters:
              warehouse: "{{warehouse:./lake}}"
              schemaEvolution: true
              operation: upsert
        - log: "Applied ${header.CamelIcebergRowCount} changes to silver.paid_orders"
