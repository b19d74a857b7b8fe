package io.cameliceberg.internal.read;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.type.WritableTypeId;
import com.fasterxml.jackson.databind.JsonSerializable;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import io.cameliceberg.internal.format.copy.FromTable;
import io.cameliceberg.internal.format.copy.SourceTable;
import java.io.IOException;
import java.util.LinkedHashMap;
import org.jspecify.annotations.Nullable;

/** A row, a struct or a map. It writes itself to Jackson, which refuses dates and times unless it is given a module. */
final class RowMap<K> extends LinkedHashMap<K, @Nullable Object> implements JsonSerializable, FromTable {
    private static final long serialVersionUID = 1L;

    private final transient @Nullable SourceTable source;

    RowMap(int entries) {
        this(entries, null);
    }

    RowMap(int entries, @Nullable SourceTable source) {
        super(entries + entries / 3 + 1);
        this.source = source;
    }

    @Override
    public @Nullable SourceTable source() {
        return source;
    }

    @Override
    public void serialize(JsonGenerator json, SerializerProvider provider) throws IOException {
        JsonValues.write(this, json);
    }

    @Override
    public void serializeWithType(JsonGenerator json, SerializerProvider provider, TypeSerializer types)
            throws IOException {
        WritableTypeId type =
                types.writeTypePrefix(json, types.typeId(this, LinkedHashMap.class, JsonToken.START_OBJECT));
        JsonValues.writeEntries(this, json);
        types.writeTypeSuffix(json, type);
    }

    /** Serializes as a plain map, so that the reader needs none of our classes. */
    private Object writeReplace() {
        return new LinkedHashMap<>(this);
    }
}
