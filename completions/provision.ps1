# Completes `provision` in PowerShell.
Register-ArgumentCompleter -Native -CommandName provision, provision.exe -ScriptBlock {
    param($word, $command, $cursor)
    $before = @($command.CommandElements | Select-Object -Skip 1 |
        Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
    $answer = @(& provision __complete @before ":$word" 2>$null)
    $answer | Select-Object -Skip 1 | ForEach-Object {
        [System.Management.Automation.CompletionResult]::new($_, $_, 'ParameterValue', $_)
    }
    if ($answer[0] -ne ':words') {
        [System.Management.Automation.CompletionCompleters]::CompleteFilename($word)
    }
}
