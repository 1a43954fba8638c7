const { window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

async function start() {
  const command = workspace.getConfiguration("runoff").get("path");
  client = new LanguageClient(
    "runoff",
    { command, args: ["lsp"] },
    { documentSelector: [{ language: "runoff", scheme: "file" }, { language: "runoff", scheme: "untitled" }] },
  );
  try {
    await client.start();
  } catch {
    client = undefined;
    window.showErrorMessage(`Cannot start "${command} lsp". Set runoff.path to the runoff program.`);
  }
}

exports.activate = (context) =>
  workspace.isTrusted ? start() : context.subscriptions.push(workspace.onDidGrantWorkspaceTrust(start));

exports.deactivate = () => client?.stop();
