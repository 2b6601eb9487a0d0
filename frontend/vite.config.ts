import { readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vite";

/** Vite lists the licences of bundled scripts only, and the fonts must go with theirs too. */
const fontLicences: Plugin = {
  name: "font-licences",
  generateBundle() {
    for (const font of ["inter", "source-serif-4"]) {
      const source = readFileSync(`node_modules/@fontsource-variable/${font}/LICENSE`);
      this.emitFile({ type: "asset", fileName: `licences/${font}.txt`, source });
    }
  },
};

export default defineConfig({
  plugins: [fontLicences],
  build: {
    outDir: "../codeact/apps/web/static",
    emptyOutDir: true,
    assetsInlineLimit: 0, // The content policy allows no data: address.
    modulePreload: false,
    license: { fileName: "licences/scripts.md" },
    // The built files are committed, and fixed names keep their history in one place.
    rolldownOptions: { output: { entryFileNames: "app.js", assetFileNames: "[name][extname]" } },
  },
});
