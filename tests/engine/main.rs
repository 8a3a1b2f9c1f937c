//! The recipe engine and its transports, through the calls that generated code makes.

#[path = "../support/dice.rs"]
mod dice;
#[path = "../support/downstream.rs"]
mod downstream;
#[path = "../support/http.rs"]
mod http;
#[cfg(unix)]
#[path = "../support/shell_server.rs"]
mod shell_server;

#[cfg(unix)]
mod child;
mod cut_off;
mod describe;
mod expressions;
mod failed_requests;
mod fan_out;
mod finmagine_page;
mod jobs;
mod journal;
mod mcp;
mod mcp_results;
mod mcp_revisions;
mod mismatch;
mod paging;
mod parsers;
mod paths;
mod polling;
mod preflight;
mod replay;
mod replies;
mod requests;
mod rest;
mod resume;
mod retry;
mod schedule;
mod secrets;
mod serve;
mod simulation;
mod streams;
mod wrappers;
