/** The flow views, which give every known flow format the same columns. */
package io.hdmcp.connector.flows;
