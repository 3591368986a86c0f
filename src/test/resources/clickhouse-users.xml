<!-- Each user but default has the password "pass word". -->
<clickhouse>
  <quotas><default/></quotas>
  <profiles>
    <default/>
    <locked><readonly>1</readonly></locked>
    <lax>
      <max_result_rows>50</max_result_rows>
      <result_overflow_mode>break</result_overflow_mode>
      <max_rows_in_distinct>10</max_rows_in_distinct>
      <distinct_overflow_mode>break</distinct_overflow_mode>
      <skip_unavailable_shards>1</skip_unavailable_shards>
    </lax>
    <lockedlax><skip_unavailable_shards>1</skip_unavailable_shards><readonly>1</readonly></lockedlax>
    <pinned>
      <priority>3</priority>
      <constraints>
        <priority><readonly/></priority>
        <readonly><readonly/></readonly>
        <max_block_size><min>60000</min></max_block_size>
      </constraints>
    </pinned>
    <cached><use_query_cache>1</use_query_cache></cached>
    <lockedcached><use_query_cache>1</use_query_cache><readonly>1</readonly></lockedcached>
    <binary>
      <output_format_native_encode_types_in_binary_format>1</output_format_native_encode_types_in_binary_format>
    </binary>
    <odd>
      <empty_result_for_aggregation_by_empty_set>1</empty_result_for_aggregation_by_empty_set>
      <aggregate_functions_null_for_empty>1</aggregate_functions_null_for_empty>
      <cast_keep_nullable>1</cast_keep_nullable>
      <distributed_group_by_no_merge>1</distributed_group_by_no_merge>
    </odd>
    <fewgroups>
      <max_rows_to_group_by>1500</max_rows_to_group_by>
      <group_by_overflow_mode>any</group_by_overflow_mode>
    </fewgroups>
  </profiles>
  <users>
    <default><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default>
    <locked><password>pass word</password><networks><ip>127.0.0.1</ip></networks><profile>locked</profile><quota>default</quota></locked>
    <lax><password>pass word</password><networks><ip>127.0.0.1</ip></networks><profile>lax</profile><quota>default</quota></lax>
    <lockedlax><password>pass word</password><networks><ip>127.0.0.1</ip></networks><profile>lockedlax</profile><quota>default</quota></lockedlax>
    <pinned><password>pass word</password><networks><ip>127.0.0.1</ip></networks><profile>pinned</profile><quota>default</quota></pinned>
    <cached><password>pass word</password><networks><ip>127.0.0.1</ip></networks><profile>cached</profile><quota>default</quota></cached>
    <lockedcached><password>pass word</password><networks><ip>127.0.0.1</ip></networks><profile>lockedcached</profile><quota>default</quota></lockedcached>
    <binary><password>pass word</password><networks><ip>127.0.0.1</ip></networks><profile>binary</profile><quota>default</quota></binary>
    <odd><password>pass word</password><networks><ip>127.0.0.1</ip></networks><profile>odd</profile><quota>default</quota></odd>
    <fewgroups><password>pass word</password><networks><ip>127.0.0.1</ip></networks><profile>fewgroups</profile><quota>default</quota></fewgroups>
    <narrow>
      <password>pass word</password><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
      <grants><query>GRANT SELECT ON default.*</query></grants>
    </narrow>
  </users>
</clickhouse>
