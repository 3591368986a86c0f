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
        slices().matching("io.hdmcp.(**)").should().beFreeOfCycles().check(SOURCE);
    }

    @Test
    void noPackageIsADumpingGround() {
        noClasses()
                .should()
                .resideInAnyPackage("..util..", "..utils..", "..common..")
                .check(SOURCE);
    }

    /** Everything may also use {@code failure} and {@code json}. */
    @ParameterizedTest
    @CsvSource(textBlock = """
            schema, ''
            bus,    ''
            schedule, ''
            access, config schema
            config, bus schema
            filter, schema
            source, access filter schema
            sql,    filter schema
            engine, access config schedule schema sql
            hd,     access bus config filter metrics schema source upstream
            upstream, access config source
            clickhouse, access config filter schema source upstream
            doctor, access config schema source
            query,  access bus config doctor engine filter metrics schedule schema source sql
            sse,    access
            explore, access config
            metrics, access
            replica, access config metrics
            mcp,    access metrics replica sse
            tools,  access config doctor engine mcp query schema
            stream, access config engine query replica sse
            load,   config
            local,  schema hd.wire
            """)
    void aPackageKnowsOnlyThose(String name, String known) {
        String[] allowed = Arrays.stream((name + " failure json " + known).split(" "))
                .map(each -> "io.hdmcp." + each + "..")
                .toArray(String[]::new);
        noClasses()
                .that()
                .resideInAPackage("io.hdmcp." + name + "..")
                .should()
                .dependOnClassesThat(resideInAPackage("io.hdmcp..").and(not(resideInAnyPackage(allowed))))
                .check(SOURCE);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            schema, io.vertx.. java.sql.. org.duckdb..
            filter, io.vertx.. java.sql.. org.duckdb..
            sql,    io.vertx.. java.sql.. org.duckdb..
            engine, io.vertx.core.http.. io.vertx.ext.web..
            query,  io.vertx.core.http.. io.vertx.ext.web.. org.duckdb..
            tools,  io.vertx.core.http.. io.vertx.ext.web..
            hd,     java.sql.. org.duckdb..
            clickhouse, java.sql.. org.duckdb..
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
}
