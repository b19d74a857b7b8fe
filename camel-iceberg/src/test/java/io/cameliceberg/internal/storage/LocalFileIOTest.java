package io.cameliceberg.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.util.SerializationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalFileIOTest {
    @TempDir
    Path folder;

    private final LocalFileIO io =
            SerializationUtil.deserializeFromBytes(SerializationUtil.serializeToBytes(new LocalFileIO()));

    @ParameterizedTest
    @ValueSource(strings = {"", "file:", "file://", "FILE://localhost"})
    void keepsLocationAsSpeltAndDecodesNothing(String scheme) throws IOException {
        String location = scheme + folder + "/data/at=10%3A00/a b";

        OutputFile file = write(location, "rows");

        assertThat(folder.resolve("data/at=10%3A00/a b")).hasContent("rows");
        assertThat(file.toInputFile().location()).isEqualTo(location);
        assertThat(io.listPrefix(scheme + folder))
                .extracting(FileInfo::location)
                .containsExactly(location);
        try (InputStream in = io.newInputFile(location).newStream()) {
            assertThat(in).hasContent("rows");
        }
    }

    @Test
    void overwritesOnlyIfAsked() throws IOException {
        OutputFile file = write(folder + "/a", "rows");

        assertThatThrownBy(file::create).isInstanceOf(AlreadyExistsException.class);
        assertThat(file.toInputFile().getLength()).isEqualTo(4);
        file.createOrOverwrite().close();
        assertThat(file.toInputFile().getLength()).isZero();
    }

    @Test
    void deletesPrefixButNotItsNamesake() throws IOException {
        write(folder + "/orders/data/a", "rows");
        write(folder + "/orders2/b", "rows");

        io.deletePrefix(folder + "/orders");

        assertThat(io.listPrefix(folder + "/orders")).isEmpty();
        assertThat(io.listPrefix(folder + "/")).extracting(FileInfo::location).containsExactly(folder + "/orders2/b");
    }

    private OutputFile write(String location, String text) throws IOException {
        OutputFile file = io.newOutputFile(location);
        try (PositionOutputStream out = file.create()) {
            out.write(text.getBytes(StandardCharsets.UTF_8));
            assertThat(out.getPos()).isEqualTo(text.length());
        }
        return file;
    }
}
