package io.hdmcp.sql.pushdown;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hdmcp.model.Field;
import io.hdmcp.model.FieldType;
import io.hdmcp.model.SqlType;
import io.hdmcp.model.filter.FieldDomain;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.model.filter.ValueSet;
import io.hdmcp.sql.parse.SqlErrors;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Set;

/**
 * A field as the operand of a condition, possibly inside casts that preserve the order of its values.
 *
 * @param stepTicks how many consecutive values of the field the casts map to one value, as a cast to DATE does with a
 *     day's timestamps
 * @param exactBits the size in bits up to which numbers stay exact, which a cast to DOUBLE or FLOAT limits
 */
record ColumnOperand(Field field, long stepTicks, int exactBits) {

    private static final long DAY_SECONDS = 86_400;

    static ColumnOperand of(Field field) {
        if (!FieldDomain.isFilterable(field)) {
            throw new NotPushableException("Conditions on floating-point and decimal columns are not pushed.");
        }
        return new ColumnOperand(field, 1, Integer.MAX_VALUE);
    }

    ColumnOperand castTo(String type) {
        if (field.isTimestamp()) {
            // A cast from nanoseconds to a coarser timestamp type rounds the value, so it is not pushed.
            boolean keepsTicks = type.equals("TIMESTAMP_NS")
                    || (field.sqlType() == SqlType.TIMESTAMP
                            && Set.of("TIMESTAMP", "TIMESTAMP WITH TIME ZONE").contains(type));
            if (keepsTicks) {
                return this;
            }
            if (type.equals("DATE") && field.sqlType() == SqlType.TIMESTAMP) {
                return new ColumnOperand(field, DAY_SECONDS * field.ticksPerSecond(), exactBits);
            }
        } else if (field.type().isInteger() || field.type() == FieldType.BOOLEAN) {
            // A value that does not fit the target type raises an error, and never becomes a different value.
            if (PlanConstant.isExactNumber(type) && exactBits == Integer.MAX_VALUE) {
                return this;
            }
            if (type.equals("DOUBLE") || type.equals("FLOAT")) {
                return new ColumnOperand(field, 1, Math.min(exactBits, type.equals("DOUBLE") ? 53 : 24));
            }
        }
        throw new NotPushableException("The column is compared as " + SqlErrors.withAddressTypeName(type)
                + ", not as its stored type. Leave out the cast; for a network, write addr <<= '10.0.0.0/8'.");
    }

    /**
     * Returns this operand inside to_timestamp(), which converts through a double. Seconds of up to 33 bits stay exact
     * as microseconds in a double.
     */
    ColumnOperand asUnixSeconds() {
        return new ColumnOperand(field, stepTicks, Math.min(exactBits, 33));
    }

    Filter whereNull(boolean isNull) {
        return Filter.where(field, isNull ? ValueSet.NULL : FieldDomain.notNull(field));
    }

    Filter whereNotIn(Filter matches) {
        return Filter.where(field, FieldDomain.notNull(field).minus(matches.valuesOf(field)));
    }

    /** Returns a filter for the records for which {@code field operator constant} evaluates to {@code truth}. */
    Filter compare(String operator, PlanConstant constant, boolean truth) {
        if (operator.endsWith("DISTINCT FROM")) {
            ValueSet same = constant.isNull() ? ValueSet.NULL : valuesSatisfying("=", constant);
            return Filter.where(
                    field,
                    operator.contains("NOT") == truth
                            ? same
                            : FieldDomain.of(field).minus(same));
        }
        if (constant.isNull()) {
            return Filter.NONE;
        }
        ValueSet satisfying = valuesSatisfying(operator.equals("!=") ? "=" : operator, constant);
        return Filter.where(
                field,
                operator.equals("!=") != truth
                        ? satisfying
                        : FieldDomain.notNull(field).minus(satisfying));
    }

    private ValueSet valuesSatisfying(String operator, PlanConstant constant) {
        if (field.sqlType() == SqlType.VARCHAR) {
            return equalText(operator, constant.text());
        }
        BigDecimal number = constant.number()
                .orElseThrow(
                        () -> new NotPushableException("The constant is infinite, or of a type that is not pushed."));
        if (number.toBigInteger().abs().bitLength() > exactBits) {
            throw new NotPushableException(
                    "The comparison rounds large numbers. Write the constant as a whole number.");
        }
        BigDecimal ticks = number.multiply(BigDecimal.valueOf(field.ticksPerSecond()));
        BigInteger firstNotBelow = rounded(ticks, RoundingMode.CEILING);
        BigInteger firstAbove = rounded(ticks, RoundingMode.FLOOR).add(BigInteger.valueOf(stepTicks));
        ValueSet all = FieldDomain.notNull(field);
        return switch (operator) {
            case "=" -> ValueSet.between(firstNotBelow, firstAbove.subtract(BigInteger.ONE));
            case ">=" -> ValueSet.between(firstNotBelow, all.last());
            case ">" -> ValueSet.between(firstAbove, all.last());
            case "<=" -> ValueSet.between(all.first(), firstAbove.subtract(BigInteger.ONE));
            case "<" -> ValueSet.between(all.first(), firstNotBelow.subtract(BigInteger.ONE));
            default -> throw new NotPushableException("The operator " + operator + " is not pushed.");
        };
    }

    private BigInteger rounded(BigDecimal ticks, RoundingMode direction) {
        return ticks.divide(BigDecimal.valueOf(stepTicks), 0, direction)
                .toBigInteger()
                .multiply(BigInteger.valueOf(stepTicks));
    }

    private ValueSet equalText(String operator, String text) {
        if (!operator.equals("=")) {
            throw new NotPushableException("Text is pushed only with =, <> and IN.");
        }
        // Invalid UTF-8 is read as U+FFFD, so a store that compares bytes would miss records that match.
        if (text.indexOf('\uFFFD') >= 0) {
            throw new NotPushableException(
                    "Text that contains U+FFFD is not pushed, because that character can stand for any invalid stored bytes.");
        }
        if (field.type() == FieldType.TEXT
                && (text.endsWith("\0") || text.getBytes(UTF_8).length > FieldDomain.MAX_TEXT_BYTES)) {
            throw new NotPushableException(
                    "The text is longer than " + FieldDomain.MAX_TEXT_BYTES + " bytes, or ends in NUL.");
        }
        return FieldDomain.equalTo(text);
    }
}
