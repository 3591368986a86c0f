package io.hdmcp.sql.guard;

import java.util.List;

/**
 * How large a value can get.
 *
 * @param bytes its length; of a value that gathers rows, the length that each row adds
 * @param items its elements, if it is a list, counted likewise
 * @param copies how many times it holds something of no known length: a group's rows, a series whose length is not a
 *     literal, or what a recursion has built so far
 * @param nodes the size of the expression that gives it, with every alias and macro written out
 */
record Size(double bytes, double items, double copies, double nodes) {
    static final Size NOTHING = new Size(0, 0, 0, 0);

    /** A number, time or address, even as text. */
    static final Size SCALAR = new Size(32, 0, 0, 1);

    Size max(Size other) {
        return new Size(
                Math.max(bytes, other.bytes),
                Math.max(items, other.items),
                Math.max(copies, other.copies),
                Math.max(nodes, other.nodes));
    }

    Size plus(Size other) {
        return new Size(bytes + other.bytes, items + other.items, copies + other.copies, nodes + other.nodes);
    }

    Size times(double factor) {
        return new Size(bytes * factor, items * factor, copies * factor, nodes);
    }

    Size plusBytes(double more) {
        return new Size(bytes + more, items, copies, nodes);
    }

    Size withItems(double count) {
        return new Size(bytes, count, copies, nodes);
    }

    Size withCopies(double count) {
        return new Size(bytes, items, count, nodes);
    }

    Size withNodes(double count) {
        return new Size(bytes, items, copies, count);
    }

    /** The average element. What is built from each, times their count, is the size of what is built from all. */
    Size element() {
        return new Size(bytes / Math.max(1, items), 1, 0, 1);
    }

    static Size maxOf(List<Size> sizes) {
        return sizes.stream().reduce(NOTHING, Size::max);
    }

    static Size sumOf(List<Size> sizes) {
        return sizes.stream().reduce(NOTHING, Size::plus);
    }
}
