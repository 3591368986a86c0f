package io.hdmcp.failure;

import java.util.List;

/** One finding of the doctor's. Unless all is well, {@code detail} says what to change. */
public record Check(String name, Status status, String detail) {
    public enum Status {
        OK,
        /** It works, but may not for long or under load. */
        WARN,
        FAIL,
        /** It could not be checked. */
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
