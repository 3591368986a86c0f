package io.hdmcp.sql.random;

import static java.util.stream.Collectors.joining;

import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.SqlType;
import io.hdmcp.testing.ClickHouseCluster;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.concurrent.TimeUnit;

/** Copies a random table into ClickHouse, spread over both shards. */
final class ClickHouseCopy {
    private ClickHouseCopy() {}

    static void create(ClickHouseCluster cluster, RandomTable table) throws Exception {
        cluster.create(
                table.name,
                table.fields.stream()
                        .map(field -> field.name() + " "
                                + (field.isNullable() ? "Nullable(" + typeOf(field) + ")" : typeOf(field)))
                        .collect(joining(", ")));
        cluster.run(
                0,
                table.rows.stream()
                        .map(row -> table.fields.stream()
                                .map(field -> text(field, row.get(field.name())))
                                .collect(joining("\t")))
                        .collect(joining("\n", "INSERT INTO " + table.name + " FORMAT TabSeparated\n", "\n")));
    }

    private static String typeOf(Field field) {
        if (field.isTimestamp()) {
            return "DateTime64(" + digitsOf(field) + ", 'America/Lima')";
        }
        return switch (field.type()) {
            case BOOLEAN -> "Bool";
            case STRING -> "FixedString(" + field.bytes() + ")";
            case TEXT -> "String";
            default -> field.type().name().replace("INT", "Int").replace("IPV", "IPv");
        };
    }

    private static int digitsOf(Field time) {
        return time.offsetUnit() == null ? 6 : time.offsetUnit() == TimeUnit.MILLISECONDS ? 3 : 9;
    }

    private static String text(Field field, Object value) {
        if (value == null) {
            return "\\N";
        }
        if (field.isTimestamp()) {
            return new BigDecimal((BigInteger) value, 9)
                    .setScale(digitsOf(field))
                    .toPlainString();
        }
        if (field.sqlType() == SqlType.ADDRESS) {
            boolean isMapped = field.type() == FieldType.IPV6 && ReferenceAddresses.isIpv4((BigInteger) value);
            return (isMapped ? "::ffff:" : "") + ReferenceAddresses.print((BigInteger) value);
        }
        return value.toString();
    }
}
