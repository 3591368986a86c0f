package io.hdmcp.query.fetch;

import static io.hdmcp.model.error.ErrorCode.REFUSED;

import io.hdmcp.model.Dataset;
import io.hdmcp.model.error.Failure;
import io.hdmcp.query.plan.FetchPlan;
import io.hdmcp.query.plan.TableResolver;
import java.util.Locale;

/** Ends a full scan that needs a person's consent, before any record is fetched. */
public final class FullScanConsentRequired extends Failure {
    /** The question to ask the person, which includes the size of the scan. */
    public final String question;

    public final long batches;
    public final long records;
    public final long bytes;

    FullScanConsentRequired(String connectorName, FetchPlan plan) {
        super(
                REFUSED,
                "Proxy '" + connectorName
                        + "' allows a full scan only if a person agrees (full_scan in proxies.yaml), so the question was put to them.");
        batches = plan.reads().stream()
                .mapToLong(read -> read.selection().estimate().batches())
                .sum();
        records = (long) plan.reads().stream()
                .mapToDouble(read -> read.selection().estimate().batchRecords())
                .sum();
        bytes = (long) plan.reads().stream()
                .mapToDouble(read -> (double) read.selection().estimate().batchRecords() * read.sentRecordBytes())
                .sum();
        question = String.format(
                Locale.ROOT,
                "This query has no start time, so it reads everything in %s on Proxy '%s': about %,d records (%,.1f MB) in %,d batches. Run the full scan?",
                TableResolver.commaSeparated(
                        plan.datasets().stream().map(Dataset::name).toList()),
                connectorName,
                records,
                bytes / 1e6,
                batches);
    }
}
