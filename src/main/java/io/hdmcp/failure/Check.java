package io.hdmcp.failure;

import java.util.List;

/**
 * The outcome of one check of the {@code doctor} command.
 *
 * @param name what was checked
 * @param detail what the check found and, unless the status is OK, what the operator should change
 */
public record Check(String name, Status status, String detail) {
    public enum Status {
        OK,
        /** The checked part works, but may stop working soon or under load. */
        WARN,
        FAIL,
        /** The check could not be run. */
        SKIP
    }

    public static Check ok(String name, String detail) {
        return new Check(name, Status.OK, detail);
    }

    public static Check warn(String name, String detail) {
        return new Check(name, Status.WARN, detail);
    }

    public static Check fail(String name, String detail) {
        return new Check(name, Status.FAIL, detail);
    }

    public static Check skip(String name, String detail) {
        return new Check(name, Status.SKIP, detail);
    }

    public static boolean allPass(List<Check> checks) {
        return checks.stream().noneMatch(check -> check.status() == Status.FAIL);
    }
}
