package io.hdmcp.server.explore;

import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The MCP App that draws charts in the chat, as one HTML file. An MCP host does not let an App load other files, so the
 * modules that the App shares with Data Explore are joined into one script. These modules may use only named imports
 * and exports.
 */
public final class ChartAppPage {
    private static final Pattern IMPORT = Pattern.compile("(?m)^import \\{([^}]*)} from \"([^\"]+)\";");
    private static final Pattern EXPORTED_DECLARATION =
            Pattern.compile("(?m)^export (?=(?:const|class|function|async function) (\\w+))");

    /** The form in which the minified libraries export their names. */
    private static final Pattern EXPORT_LIST = Pattern.compile("export ?\\{([\\w$ ,]*)};");

    private static @Nullable String html;

    private final Set<String> included = new HashSet<>();
    private final StringBuilder script = new StringBuilder("const modules = {};\n");

    private ChartAppPage() {}

    /** Returns the page. The first call blocks while it builds the page. */
    public static synchronized String html() {
        if (html == null) {
            ChartAppPage page = new ChartAppPage();
            page.include("/chat/main.js");
            // Both sequences are escaped, because they would change where the browser finds the end of the script.
            String script =
                    page.script.toString().replace("</script", "<\\/script").replace("<!--", "\\x3C!--");
            html = """
                    <!doctype html>
                    <html lang="en">
                    <head><meta charset="utf-8"><title>Chart</title><style>%s%s</style></head>
                    <body><script type="module">%s</script></body>
                    </html>
                    """.formatted(StaticAssets.text("/shared.css"), StaticAssets.text("/chat/style.css"), script);
        }
        return html;
    }

    /** Appends the module to the script, after the modules that it imports, as a function that returns its exports. */
    private void include(String path) {
        if (!included.add(path)) {
            return;
        }
        List<String> exports = new ArrayList<>();
        String source = IMPORT.matcher(StaticAssets.text(path)).replaceAll(found -> {
            String imported = URI.create(path).resolve(found.group(2)).getPath();
            include(imported);
            return "const {$1} = modules[\"" + imported + "\"];";
        });
        source = EXPORTED_DECLARATION.matcher(source).replaceAll(found -> {
            exports.add(found.group(1));
            return "";
        });
        source = EXPORT_LIST.matcher(source).replaceAll(found -> {
            exports.add(found.group(1).replaceAll("([\\w$]+) as ([\\w$]+)", "$2: $1"));
            return "";
        });
        script.append("modules[\"%s\"] = (() => {\n%s\nreturn {%s};\n})();\n"
                .formatted(path, source, String.join(", ", exports)));
    }
}
