// This script writes the part of ASO's table that the local Azure needs, which then loads none of the rest.
import { writeFileSync } from "node:fs";
import { recordTable } from "./record-table.ts";

writeFileSync("src/local-azure/providers/shared/record-table.json", JSON.stringify(recordTable()));
