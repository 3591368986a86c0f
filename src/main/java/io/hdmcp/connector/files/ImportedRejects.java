package io.hdmcp.connector.files;

import io.hdmcp.segment.Segment;
import java.nio.file.Path;
import java.util.List;

/**
 * The lines and values of one chunk that could not be read.
 *
 * @param segment their rows in the table of rejects
 * @param lines how many lines they are in
 * @param wholeLines how many of those gave no row
 * @param firstProblem the first one's file, line and reason, with no full stop
 * @param dated the values, by the times of their rows
 * @param firstWholeLine with {@code lastWholeLine}, the range in which the lines that gave no row lie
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
