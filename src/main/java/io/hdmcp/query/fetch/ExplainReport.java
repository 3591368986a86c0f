package io.hdmcp.query.fetch;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hdmcp.connector.Connector;
import io.hdmcp.engine.duckdb.ExplainPlan;
import io.hdmcp.model.Field;
import io.hdmcp.model.Grouping;
import io.hdmcp.model.Json;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.query.plan.CoverageCheck;
import io.hdmcp.query.plan.DatasetRead;
import io.hdmcp.query.plan.FetchPlan;
import io.hdmcp.query.request.QueryResult;
import io.hdmcp.sql.pushdown.AggregatePushdown;
import io.hdmcp.sql.pushdown.ScanRequirement;
import java.util.ArrayList;
import java.util.List;

/** The answer of {@code explain_hd_query}. */
final class ExplainReport {
    private static final int MAX_CONDITIONS = 20;

    private final ObjectNode json = Json.object();
    private final ArrayNode datasets;
    private final FetchPlan plan;
    private final long wholeWindowRecords;
    private final List<String> estimateNotes = new ArrayList<>();

    ExplainReport(FetchPlan plan, List<ScanRequirement> requirements, long wholeWindowRecords, long now) {
        this.plan = plan;
        this.wholeWindowRecords = wholeWindowRecords;
        json.put("analyzed", false)
                .put("start_time", plan.window().start())
                .put("end_time", plan.window().end())
                .put("full_scan", plan.window().isFullScan() && !plan.reads().isEmpty())
                .put("now", now);
        datasets = json.putArray("datasets");
        for (int i = 0; i < requirements.size(); i++) {
            add(
                    plan.reads().get(i),
                    requirements.get(i),
                    new CoverageCheck(plan.window()).filterWithin(requirements.get(i)));
        }
    }

    private void add(DatasetRead read, ScanRequirement requirement, Filter wanted) {
        Connector.Estimate estimate = read.selection().estimate();
        Filter pushed = read.selection().filter();
        ObjectNode entry = datasets.addObject()
                .put("dataset", read.dataset().name())
                .put("window_batches", read.whole().estimate().batches())
                .put("window_records", read.whole().estimate().records())
                .put("batches", estimate.batches())
                .put("estimated_records", estimate.records())
                .put("estimated_bytes", estimate.records() * read.sentRecordBytes())
                .put("pushed_filter", pushed.passesAll() ? null : pushed.toString());
        Grouping grouping = read.grouping();
        entry.put("pushed_grouping", grouping == null ? null : grouping.toString());
        if (grouping == null) {
            entry.put("grouping_reason", whyNotGrouped(read));
        }
        if (grouping == null && read.columns().equals(read.dataset().fields())) {
            entry.putNull("pushed_columns").put("columns_reason", whyAllColumns(read));
        } else {
            entry.set(
                    "pushed_columns",
                    Json.array(read.columns().stream().map(Field::name).toList()));
        }
        List<ScanRequirement.UnpushedCondition> remaining = new ArrayList<>();
        if (!pushed.implies(wanted)) {
            remaining.add(new ScanRequirement.UnpushedCondition(wanted.toString(), whyNotFiltered(read)));
        }
        remaining.addAll(requirement.unpushed());
        ArrayNode conditions = entry.putArray("remaining_filter");
        remaining.stream()
                .limit(MAX_CONDITIONS)
                .forEach(each -> conditions
                        .addObject()
                        .put("condition", each.condition())
                        .put("reason", each.reason()));
        if (estimate.filtered()) {
            estimateNotes.add("The estimate for '" + read.dataset().name() + "' is of the records examined. "
                    + (grouping == null
                            ? "Only those that pass the pushed filter are sent."
                            : "Only their groups are sent."));
        }
    }

    private String whyNotFiltered(DatasetRead read) {
        return read.isPushed()
                ? "The store accepts only a wider filter, because this filter has too many alternatives, or tests a compressed time or a long text."
                : whyWhole(read);
    }

    private String whyNotGrouped(DatasetRead read) {
        if (read.aggregation() instanceof AggregatePushdown.Declined declined) {
            return "The query was not grouped in the store. " + declined.reason();
        }
        return read.whole().canAggregate() || read.selection().isReadInPlace()
                ? whyWhole(read)
                : "This store cannot aggregate.";
    }

    private String whyAllColumns(DatasetRead read) {
        if (read.whole().applyProjection(read.columns()).isEmpty()
                && !read.selection().isReadInPlace()) {
            return "This store always sends whole records.";
        }
        return read.isPushed() ? "The query may use every column." : whyWhole(read);
    }

    private String whyWhole(DatasetRead read) {
        if (read.selection().isReadInPlace()) {
            return "Files are read in place, so the whole window is fetched at no cost, and any follow-up can be answered.";
        }
        // After analyze the plan is not marked provisional, but only a PIVOT with no IN list causes a large window to
        // be fetched whole.
        if (plan.isProvisional() || read.whole().estimate().records() > wholeWindowRecords) {
            return "A PIVOT with no IN list needs the whole window.";
        }
        return "It would be pushed in a larger window. A window of up to " + wholeWindowRecords
                + " records (HD_MCP_WHOLE_WINDOW_RECORDS) is fetched whole, so that any follow-up can be answered.";
    }

    ExplainReport withMeasurements(Fetch fetch, long fetchMillis, long evaluateMillis) {
        json.put("analyzed", true)
                .put("fetch_id", fetch.id())
                .put("fetch_ms", fetchMillis)
                .put("evaluate_ms", evaluateMillis);
        for (int i = 0; i < datasets.size(); i++) {
            QueryResult.FetchedTable table = fetch.tables().get(i);
            ((ObjectNode) datasets.get(i))
                    .put(
                            "records_examined",
                            Math.max(
                                    table.received(),
                                    plan.reads().get(i).selection().estimate().batchRecords()))
                    .put("records_returned", table.received())
                    .put(
                            "bytes_returned",
                            table.received() * plan.reads().get(i).sentRecordBytes())
                    .put("records_held", table.records());
        }
        return this;
    }

    ObjectNode json(ExplainPlan enginePlan, List<String> notes) {
        json.set("plan", Json.array(enginePlan.lines()));
        return json.set("notes", Json.array(notes).addAll(Json.array(estimateNotes)));
    }
}
