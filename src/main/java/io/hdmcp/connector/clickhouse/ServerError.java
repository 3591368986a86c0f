package io.hdmcp.connector.clickhouse;

import static io.hdmcp.model.error.ErrorCode.BUSY;
import static io.hdmcp.model.error.ErrorCode.INCOMPLETE;
import static io.hdmcp.model.error.ErrorCode.REFUSED;
import static io.hdmcp.model.error.ErrorCode.UPSTREAM;

import io.hdmcp.connector.http.Credentials;
import io.hdmcp.model.error.ErrorCode;
import io.hdmcp.model.error.Failure;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** An error that ClickHouse itself reported, after which the statement is no longer running. */
final class ServerError extends Failure {
    static final String ACCESS_ADVICE = "Have the operator check its user and password_file, and that user's rights.";
    static final String RETRY_ADVICE = "Try again, or tell its operator.";

    static final int UNKNOWN_SETTING = 115;
    static final int THROWN_BY_STATEMENT = 395;

    private static final Pattern MESSAGE = Pattern.compile(
            "Code: (\\d{1,9})[.,] (?:e\\.displayText\\(\\) = )?(?:DB|Poco)::\\w*Exception: ([^\\r\\n]*)");

    /** An unknown user, a wrong or missing password, an address that is not allowed, a quota, and missing rights. */
    private static final Set<Integer> ACCESS_DENIED = Set.of(192, 193, 194, 195, 201, 291, 497, 516);

    /** Readonly mode, and a constraint in the profile. */
    private static final Set<Integer> SETTING_REFUSED = Set.of(164, 452);

    /** Too many rows, too much memory, and too many bytes. */
    private static final Set<Integer> LIMIT_EXCEEDED = Set.of(158, 241, 307);

    /** A timeout, a full server, a cancel, and failures of the network between shards. */
    private static final Set<Integer> INTERRUPTED = Set.of(159, 160, 202, 394, 3, 32, 209, 210, 279);

    private static final int TOO_MANY_QUERIES = 202;

    final int number;

    /** The sentence that says what happened, without the advice. */
    final String description;

    /** An error parsed from a reply. The text is already quoted, and any credential in it is redacted. */
    record Report(int number, String text) {
        static Optional<Report> lastIn(String reply, Credentials credentials) {
            return MESSAGE.matcher(reply)
                    .results()
                    .reduce((earlier, later) -> later)
                    .map(error -> new Report(
                            Integer.parseInt(error.group(1)),
                            Failure.quote(credentials.redact(error.group(2).replaceFirst(", e\\.what\\(\\).*", "")))
                                    + " (code " + error.group(1) + ")"));
        }
    }

    private ServerError(ErrorCode code, int number, String description, String advice) {
        super(code, description + " " + advice);
        this.number = number;
        this.description = description;
    }

    /** {@code opening} begins the message, and the server's own words complete it. */
    static ServerError of(String opening, Report report) {
        String description = opening + report.text() + ".";
        if (ACCESS_DENIED.contains(report.number())) {
            return new ServerError(REFUSED, report.number(), description, ACCESS_ADVICE);
        }
        return new ServerError(
                report.number() == TOO_MANY_QUERIES ? BUSY : UPSTREAM, report.number(), description, RETRY_ADVICE);
    }

    static ServerError afterSomeRows(String opening, Report report) {
        return new ServerError(INCOMPLETE, report.number(), opening + report.text() + ".", RETRY_ADVICE);
    }

    boolean isSettingRefused() {
        return SETTING_REFUSED.contains(number);
    }

    boolean isLimitExceeded() {
        return LIMIT_EXCEEDED.contains(number);
    }

    /**
     * Whether an expression in the statement could be the cause. Expressions have hundreds of error codes, so the other
     * causes are listed instead.
     */
    boolean mayComeFromExpression() {
        return !isLimitExceeded() && !INTERRUPTED.contains(number);
    }
}
