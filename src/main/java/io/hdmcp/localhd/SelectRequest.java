package io.hdmcp.localhd;

import com.fasterxml.jackson.databind.JsonNode;
import io.hdmcp.connector.hd.wire.FrameHeader;
import io.hdmcp.connector.hd.wire.Transport;
import io.hdmcp.connector.hd.wire.WireLimits;
import io.hdmcp.localhd.store.DatasetSnapshot;
import io.hdmcp.localhd.store.VersionedDataset;
import io.hdmcp.model.Json;
import io.hdmcp.model.address.Address;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A validated select request: which records to send, and where to send them. */
record SelectRequest(
        VersionedDataset versionedDataset,
        VersionedDataset.Version version,
        List<DatasetSnapshot.Batch> batches,
        List<String> missingIds,
        RecordFilter filter,
        Address returnAddress,
        int returnPort,
        Transport transport,
        int queryId,
        String token,
        int payloadBytes) {
    static SelectRequest parse(JsonNode request, VersionedDataset versionedDataset) {
        JsonNode ids = request.path("batch_ids");
        ProxyErrorException.require(
                ids.isArray() && !ids.isEmpty() && ids.size() <= WireLimits.MAX_BATCHES_PER_SELECT,
                "batch_ids must be a list of 1 to " + WireLimits.MAX_BATCHES_PER_SELECT);
        ids.forEach(id -> ProxyErrorException.requireHex(id, "a batch id", BatchIds.BYTES));
        // If the ids' version has expired, the latest version is used, and the batches are reported as missing.
        VersionedDataset.Version version =
                versionedDataset.reopen(BatchIds.versionOf(ids.get(0).asText())).orElseGet(versionedDataset::latest);
        ProxyErrorException.require(
                version.dataset().id().equals(request.path("dataset_id").asText()),
                "the columns have changed since the batches were listed");
        int recordBytes = WireLimits.largestRecordOf(version.dataset());
        ProxyErrorException.requireNumber(request, "query_qos", 1, 255);
        ProxyErrorException.require(
                request.path("full_scan_acknowledged").isBoolean(), "full_scan_acknowledged must be true or false");
        Transport transport = Transport.named(request.path("return_transport").asText())
                .orElseThrow(() -> new ProxyErrorException(400, "return_transport must be tcp or udp"));
        ProxyErrorException.require(
                FrameHeader.BYTES + recordBytes <= transport.maxFrameBytes, "a record may not fit in a datagram");
        BatchIds known = new BatchIds(version);
        Map<Long, DatasetSnapshot.Batch> batches = new LinkedHashMap<>();
        List<String> missing = new ArrayList<>();
        for (JsonNode id : ids) {
            known.startOf(id.asText())
                    .flatMap(version.snapshot()::batchAt)
                    .ifPresentOrElse(batch -> batches.put(batch.start(), batch), () -> missing.add(id.asText()));
        }
        long frameBytes = ProxyErrorException.requireNumber(
                request, "max_frame_bytes", (long) FrameHeader.BYTES + recordBytes, Long.MAX_VALUE);
        return new SelectRequest(
                versionedDataset,
                version,
                List.copyOf(batches.values()),
                missing,
                RecordFilter.parse(
                        request.path("sub_queries"), version.dataset().recordBytes()),
                returnAddress(request),
                (int) ProxyErrorException.requireNumber(request, "return_port", 1, 65_535),
                transport,
                (int) ProxyErrorException.requireNumber(request, "query_id", 0, 0xffff_ffffL),
                HexFormat.of()
                        .formatHex(ProxyErrorException.requireHex(request.path("return_token"), "return_token", 16)),
                (int) Math.min(frameBytes, transport.maxFrameBytes) - FrameHeader.BYTES);
    }

    private static Address returnAddress(JsonNode request) {
        JsonNode targets = request.path("target_dps");
        ProxyErrorException.require(
                targets.isArray() && targets.size() <= 1, "target_dps must be a list of at most one address");
        if (targets.isEmpty()) {
            return Address.parse(request.path("return_host").asText())
                    .orElseThrow(() ->
                            new ProxyErrorException(400, "return_host must be an IP address when target_dps is empty"));
        }
        return Address.ofIpv4((int) Json.wholeNumber(targets.get(0), 0, 0xffff_ffffL)
                .orElseThrow(() -> new ProxyErrorException(400, "target_dps must hold an IPv4 address as an integer")));
    }
}
