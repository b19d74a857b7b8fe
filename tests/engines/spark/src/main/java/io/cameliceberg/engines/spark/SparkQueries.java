package io.cameliceberg.engines.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Runs SQL on the warehouse that its argument names. Each line of input is {@code {"sql": ...}}, and is answered by a
 * line with the {@code rows} and the number of data {@code files} planned, or with an {@code error}.
 */
public final class SparkQueries {
    private static final ObjectMapper JSON = new ObjectMapper();

    private SparkQueries() {}

    public static void main(String[] args) throws IOException {
        PrintStream answers = new PrintStream(System.out, true, UTF_8);
        System.setOut(System.err);
        SparkSession spark = start(args[0]);
        try (BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
            for (String line = requests.readLine(); line != null; line = requests.readLine()) {
                answers.println(answer(spark, JSON.readTree(line).path("sql").asText()));
            }
        } finally {
            spark.stop();
        }
    }

    private static SparkSession start(String warehouse) {
        return SparkSession.builder()
                .master("local[1]")
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.driver.bindAddress", "127.0.0.1")
                .config("spark.ui.enabled", false)
                .config("spark.sql.session.timeZone", "UTC")
                .config("spark.sql.datetime.java8API.enabled", true)
                // An adaptive plan hides its scan, and so the count of files.
                .config("spark.sql.adaptive.enabled", false)
                .config("spark.sql.shuffle.partitions", 1)
                .config("spark.sql.extensions", "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
                .config("spark.sql.defaultCatalog", "lake")
                .config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
                .config("spark.sql.catalog.lake.type", "jdbc")
                .config("spark.sql.catalog.lake.uri", "jdbc:sqlite:" + warehouse + "/catalog.db")
                .config("spark.sql.catalog.lake.warehouse", "file:" + warehouse)
                .config("spark.sql.catalog.lake.cache-enabled", false)
                .getOrCreate();
    }

    private static ObjectNode answer(SparkSession spark, String sql) {
        ObjectNode answer = JSON.createObjectNode();
        try {
            Dataset<Row> result = spark.sql(sql);
            ArrayNode rows = answer.putArray("rows");
            result.collectAsList().forEach(row -> rows.add(PlainValues.of(row)));
            return answer.put("files", filesPlanned(result.queryExecution().executedPlan()));
        } catch (Exception e) {
            StringWriter trace = new StringWriter();
            e.printStackTrace(new PrintWriter(trace));
            return answer.put("error", trace.toString());
        }
    }

    private static long filesPlanned(SparkPlan plan) {
        return CollectionConverters.asJava(plan.collectLeaves()).stream()
                .map(leaf -> leaf.metrics().get("resultDataFiles"))
                .filter(metric -> metric.isDefined())
                .mapToLong(metric -> metric.get().value())
                .sum();
    }
}
