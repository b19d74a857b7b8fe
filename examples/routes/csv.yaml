# A folder of CSV files -> a table. A file lands whole and goes to done/, or not at all and to failed/.
#
#   mkdir -p inbox && cp examples/routes/sales.csv inbox/
#   examples/run examples/routes/csv.yaml
#
# The separator, the types and the spelling of dates and numbers are found in each file. For Excel's plain "CSV", which
# is not UTF-8, add its charset, such as charset=windows-1252 in Western Europe.
- route:
    from:
      uri: "file:{{inbox:inbox}}?includeExt=csv&charset={{charset:UTF-8}}&move=../done&moveFailed=../failed"
      steps:
        - to: "iceberg:shop.sales?warehouse={{warehouse:./lake}}&schemaEvolution=true&nullValues=N/A"
        - log: "${file:name}: ${header.CamelIcebergRowCount} rows"
