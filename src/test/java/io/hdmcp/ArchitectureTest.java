package io.hdmcp;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    private static final JavaClasses SOURCE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.hdmcp");

    @Test
    void packagesHaveNoCycles() {
        slices().matching("io.hdmcp.(*)..").should().beFreeOfCycles().check(SOURCE);
        slices().matching("io.hdmcp.(**)").should().beFreeOfCycles().check(SOURCE);
    }

    @Test
    void noPackageIsNamedUtilOrCommon() {
        noClasses()
                .should()
                .resideInAnyPackage("..util..", "..utils..", "..common..")
                .check(SOURCE);
    }

    /**
     * A name that ends in two dots includes its subpackages. Every package may also use {@code model}, {@code
     * model.address} and {@code model.error}.
     */
    @ParameterizedTest
    @CsvSource(textBlock = """
            model..,     ''
            runtime..,   ''
            config..,    runtime
            auth..,      config runtime
            sql..,       model.filter
            segment,     runtime
            engine..,    config runtime segment sql..
            connector.., auth config runtime segment model.filter
            localhd..,   segment connector.hd.wire connector.files
            query..,     auth config runtime segment connector connector.flows engine.. sql.. model.filter
            server..,    auth config runtime engine.result query..

            connector,              auth runtime segment model.filter
            connector.records,      segment
            connector.flows,        connector
            connector.files..,      auth config runtime segment connector connector.flows model.filter
            connector.http,         auth config runtime connector
            connector.hd..,         auth config runtime segment connector connector.http connector.records model.filter
            connector.hd.wire,      ''
            connector.clickhouse,   auth config runtime segment connector connector.flows connector.http connector.records model.filter
            query.doctor,           auth config runtime segment connector query.request query.run
            server.http,            auth config runtime
            server.cluster,         auth config runtime server.http
            server.metrics,         runtime server.http
            server.explore,         auth config server.http
            server.mcp..,           auth runtime server.http server.cluster
            server.tools,           auth config runtime engine.result query.. server.mcp server.explore
            server.export,          auth runtime engine.result query.. server.http server.cluster
            server.stream,          auth config runtime engine.result query.. server.http server.cluster server.export
            cli.loadtest,           config
            cli.logging,            config
            """)
    void aPackageDependsOnlyOn(String name, String dependencies) {
        String[] allowed = packages(name + " model model.address model.error " + dependencies);
        noClasses()
                .that()
                .resideInAPackage("io.hdmcp." + name)
                .should()
                .dependOnClassesThat(resideInAPackage("io.hdmcp..").and(not(resideInAnyPackage(allowed))))
                .check(SOURCE);
    }

    /** Many packages may use {@code runtime}, but only a few may use these parts of it. */
    @ParameterizedTest
    @CsvSource(textBlock = """
            TypedEventBus|Topic,   cli config connector.hd.. query..
            FairQueue|TenantShare, cli engine.. query..
            Metrics,               cli connector.hd.. query.. server.cluster server.mcp.. server.metrics
            """)
    void aRuntimeClassIsUsedOnlyBy(String classes, String users) {
        noClasses()
                .that()
                .resideOutsideOfPackages(packages("runtime " + users))
                .should()
                .dependOnClassesThat()
                .haveNameMatching("io.hdmcp.runtime.(" + classes + ")")
                .check(SOURCE);
    }

    private static String[] packages(String names) {
        return Arrays.stream(names.split(" +")).map(each -> "io.hdmcp." + each).toArray(String[]::new);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            model,        io.vertx.. java.sql.. org.duckdb..
            sql,          io.vertx.. java.sql.. org.duckdb..
            engine,       io.vertx.core.http.. io.vertx.ext.web..
            query,        io.vertx.core.http.. io.vertx.ext.web.. org.duckdb..
            server.tools, io.vertx.core.http.. io.vertx.ext.web..
            connector.hd,         java.sql.. org.duckdb..
            connector.http,       java.sql.. org.duckdb..
            connector.records,    java.sql.. org.duckdb..
            connector.clickhouse, java.sql.. org.duckdb..
            segment,              io.vertx..
            """)
    void aPackageAvoidsTheseLibraries(String name, String libraries) {
        noClasses()
                .that()
                .resideInAPackage("io.hdmcp." + name + "..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(libraries.split(" "))
                .check(SOURCE);
    }

    /** Vert.x may change its internals in any release. Each listed class explains why it cannot use a public API. */
    @Test
    void onlyTheListedClassesUseVertxInternals() {
        noClasses()
                .that()
                .haveNameNotMatching(".*\\.(GracefulShutdown|HttpEndpoint|UdpReceiver)(\\$.*)?")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.vertx..impl..", "io.vertx..internal..")
                .check(SOURCE);
    }
}
