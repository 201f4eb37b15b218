#!/usr/bin/env node
// Touching process.stdin or process.stdout here would make pipes non-blocking, and cut the native output short.
"use strict";

process.exitCode = require("./lib/native.js").addon.run(process.argv.slice(2));
