package io.cameliceberg.internal.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileLocationsTest {
    @ParameterizedTest
    @CsvSource({
        "s3://lake/t/data/a.parquet, s3a://lake/t/data/a.parquet",
        "s3://lake/t/data/a.parquet, S3N://lake/t//data/./x/../a.parquet",
        "s3://lake/t/data/a.parquet, s3://point-s3alias/t/data/a.parquet",
        "abfss://c@acct.dfs.core.windows.net/t/a.parquet, wasbs://c@acct.blob.core.windows.net/t/a.parquet",
        "hdfs://name:8020/t/a.parquet, hdfs:/t/a.parquet",
        "/no such/t/a.parquet, file:///no%20such/t/a.parquet",
        "/none/t/at=10%3A00/a b.parquet, file://localhost/none/t/at=10%253A00/a%20b.parquet",
        "/none/t/100%/a+b.parquet, file:/none/t/100%25/a%2Bb.parquet"
    })
    void sparesAFileUnderEitherSpelling(String one, String other) {
        for (List<String> pair : List.of(List.of(one, other), List.of(other, one))) {
            DeletionCandidates candidates = new DeletionCandidates(1 << 20);
            candidates.add(pair.get(0));
            candidates.add("s3://lake/t/elsewhere/a.parquet");

            candidates.keep(pair.get(1));

            assertThat(candidates.locations()).containsExactly("s3://lake/t/elsewhere/a.parquet");
        }
    }
}
