allow: [recipe/no-catalog]
derives: { "tools::zoo::types::*": [Eq] }
formats: { date-time: jiff, date: chrono, uuid: uuid }
