package io.hdmcp.connector.hd;

import static io.hdmcp.testing.TestJson.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.connector.Catalog;
import io.hdmcp.model.SqlType;
import io.hdmcp.testing.ScriptedProxy;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaReaderTest {
    private static final String FIELD = "{name: 't', type: 'uint32', first_byte_position: 0, last_byte_position: 4}";

    /** Reads a schema of two datasets: one whose keys {@code changes} overrides, and one that is valid. */
    private static Catalog read(String changes) {
        ObjectNode changed = (ObjectNode) json(
                "{name: 'd', record_len: 8, dataset_type: 'time_series', time_index_field: 't', time_index_interval: 60, fields: ["
                        + FIELD + "]}");
        changed.setAll((ObjectNode) json("{" + changes + "}"));
        return SchemaReader.read((ArrayNode) json("[" + changed + ", " + ScriptedProxy.EVENTS + "]"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            record_len: null                         | its record_len must be
            record_len: 2000000                      | its record_len must be
            record_len: 2                            | in field 't', last_byte_position must be
            fields: []                               | it must have 1 to
            fields: [%1$s, %1$s]                     | two fields are named 't'
            fields: [{type: 'uint8'}]                | field 0 has no usable name
            fields: [{name: 't', type: 'mac'}]       | the unknown type 'mac'
            fields: [{name: 't', type: 'uint64', first_byte_position: 0, last_byte_position: 4}]              | is a uint64 but spans 4 bytes
            fields: [{name: 't', type: 'float', first_byte_position: 0, last_byte_position: 4}]               | holds no time
            fields: [{name: 't', type: 'int8', first_byte_position: 0, last_byte_position: 1, null_bit: 64}]  | null_bit must be
            dataset_type: 'graph'                    | 'graph' is unknown
            time_index_field: 'when'                 | 'when' is not one of its fields
            time_index_field: 1                      | its time_index_field must be
            time_index_interval: 0                   | its time_index_interval must be
            time_index_field: null, time_index_interval: null                    | its time_index_interval must be
            compressed_time_fields: [{name: 'x', time_compression: 'seconds'}]   | 'x' is not one of its fields
            compressed_time_fields: [{name: 't', time_compression: 'hours'}]     | 'hours' is unknown
            """)
    void aBadDatasetIsReportedAndTheOtherStands(String changes, String cause) {
        Catalog catalog = read(changes.formatted(FIELD));
        assertThat(catalog.names()).containsExactly("events");
        assertThat(catalog.unusableReason("D").orElseThrow()).contains(cause);
    }

    @Test
    void twoDatasetsThatSqlCannotTellApartAreBothSetAside() {
        Catalog catalog = read("name: 'Events'");
        assertThat(catalog.datasets()).isEmpty();
        assertThat(catalog.unusable()).containsOnlyKeys("Events", "events");
    }

    @Test
    void whatThePublishedSchemaLeavesOptionalMayBeAbsent() {
        assertThat(read("name: null, id: 'only-id'").find("only-id")).isPresent();
        assertThat(read("dataset_type: null").find("d").orElseThrow().timeSeries())
                .isTrue();
        assertThat(read("time_index_interval: null")
                        .find("d")
                        .orElseThrow()
                        .timeField()
                        .name())
                .isEqualTo("t");
        assertThat(read("time_index_field: 'b', batch_id_field: {name: 'b'}")
                        .find("d")
                        .orElseThrow()
                        .needsWholeBatches())
                .isTrue();
        for (String uncompressed : List.of("{name: 't'}", "{name: 't', time_compression: 'none'}")) {
            assertThat(read("compressed_time_fields: [" + uncompressed + "]")
                            .find("d")
                            .orElseThrow()
                            .timeField()
                            .sqlType())
                    .isEqualTo(SqlType.BIGINT);
        }
    }
}
