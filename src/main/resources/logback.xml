<configuration>
  <!-- Standard output is for results. -->
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <charset>UTF-8</charset>
      <pattern>%d{"yyyy-MM-dd'T'HH:mm:ss.SSS'Z'", UTC} %-5level %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="io.hdmcp" level="INFO"/>
  <root level="WARN">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
