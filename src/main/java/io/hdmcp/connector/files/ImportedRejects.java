package io.hdmcp.connector.files;

import io.hdmcp.segment.Segment;
import java.nio.file.Path;
import java.util.List;

/**
 * The lines and values of one chunk that could not be read.
 *
 * @param segment holds their rows in the table of rejects
 * @param lines how many lines were rejected or have a rejected value
 * @param wholeLines how many of those lines were rejected whole, and so produced no row
 * @param firstProblem the file, line and reason of the first reject, with no full stop
 * @param dated counts of the rejected values, grouped by the times of their rows
 * @param firstWholeLine the number of the first line that was rejected whole
 * @param lastWholeLine the number of the last line that was rejected whole
 */
record ImportedRejects(
        Segment segment,
        Path file,
        long lines,
        long wholeLines,
        String firstProblem,
        String advice,
        List<UnreadCount> dated,
        long firstWholeLine,
        long lastWholeLine) {}
