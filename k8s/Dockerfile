# Packages the jar that `mvn package` has built. Run this from the project's root:
#   docker build -f k8s/Dockerfile -t hd-mcp:0.1.0 target
# In an unpacked tarball, pass . in place of target.
FROM eclipse-temurin:17-jre
COPY --chmod=644 hd-mcp.jar /opt/hd-mcp.jar
USER 10001:10001
EXPOSE 8082 8083 4321 6987/tcp 6987/udp
ENTRYPOINT ["java", "-jar", "/opt/hd-mcp.jar"]
CMD ["serve"]
