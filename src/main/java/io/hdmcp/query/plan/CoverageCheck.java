package io.hdmcp.query.plan;

import io.hdmcp.model.Field;
import io.hdmcp.model.TimeWindow;
import io.hdmcp.model.filter.FieldDomain;
import io.hdmcp.model.filter.Filter;
import io.hdmcp.model.filter.ValueSet;
import io.hdmcp.sql.pushdown.ScanRequirement;

/** Compares the records that a statement needs with those that a filtered fetch of a window contains. */
public record CoverageCheck(TimeWindow window) {
    /** Returns the requirement's filter without the time conditions that are true throughout the window. */
    public Filter filterWithin(ScanRequirement requirement) {
        Field time = requirement.dataset().timeField();
        if (time == null) {
            return requirement.filter();
        }
        ValueSet inWindow = timesInWindow(time);
        return requirement
                .filter()
                .map(clause -> clause.valuesOf(time).containsAll(inWindow) ? clause.without(time) : clause);
    }

    /** Whether a fetch with this filter has every record of the window that the statement needs. */
    public boolean isCoveredBy(ScanRequirement requirement, Filter fetched) {
        Field time = requirement.dataset().timeField();
        Filter needed =
                time == null ? requirement.filter() : requirement.filter().and(Filter.where(time, timesInWindow(time)));
        return needed.implies(fetched);
    }

    private ValueSet timesInWindow(Field time) {
        return FieldDomain.timesBetween(time, window.includesActive() ? null : window.start(), window.end());
    }
}
