package io.hdmcp.connector;

import java.util.List;

/**
 * The outcome of one check of the {@code doctor} command.
 *
 * @param name what was checked
 * @param detail what the check found and, unless the status is OK, what the operator should change
 */
public record DoctorCheck(String name, Status status, String detail) {
    public enum Status {
        OK,
        /** The checked part works, but may stop working soon or under load. */
        WARN,
        FAIL,
        /** The check could not be run. */
        SKIP
    }

    public static DoctorCheck ok(String name, String detail) {
        return new DoctorCheck(name, Status.OK, detail);
    }

    public static DoctorCheck warn(String name, String detail) {
        return new DoctorCheck(name, Status.WARN, detail);
    }

    public static DoctorCheck fail(String name, String detail) {
        return new DoctorCheck(name, Status.FAIL, detail);
    }

    public static DoctorCheck skip(String name, String detail) {
        return new DoctorCheck(name, Status.SKIP, detail);
    }

    public static boolean allPass(List<DoctorCheck> checks) {
        return checks.stream().noneMatch(check -> check.status() == Status.FAIL);
    }
}
