# Each insert, update and delete in a table -> a JSON record in Kafka, whose _change_type says which it is.
#
#   examples/run examples/routes/bronze-silver.yaml    # fills the table; see that file
#   examples/run examples/routes/changes-to-kafka.yaml brokers=localhost:9092 topic=order-changes
#
# No change is missed. After a failure or a crash, the last ones can come again, in the same order.
- beans:
    - name: positions
      type: org.apache.camel.support.processor.state.FileStateRepository
      properties:
        fileStore: "#class:java.io.File('{{positions:kafka-positions.txt}}')"

- route:
    # The position is stored under this id.
    id: changes
    from:
      uri: "iceberg:{{table:bronze.orders}}"
      parameters:
        warehouse: "{{warehouse:./lake}}"
        onChange: emit
        outputType: jsonLines
        stateRepository: "#positions"
      steps:
        # One line at a time, and none after a failure, so that no change overtakes another.
        - split:
            stopOnException: true
            expression:
              tokenize:
                token: "\n"
            steps:
              # Records with one key go to one partition, so a row's changes stay in order.
              - setHeader:
                  name: CamelKafkaKey
                  expression:
                    simple:
                      expression: "${simpleJsonpath(id)}"
                      resultType: java.lang.String
              - to:
                  uri: "kafka:{{topic:order-changes}}"
                  parameters:
                    brokers: "{{brokers:localhost:9092}}"
                    lingerMs: 0
