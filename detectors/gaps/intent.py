"""How much of a source a message asks for: all of it, its end, or nothing yet."""

import re

SHORT = 80  # characters. In a longer message, "what is this?" is about something that it names.
SOURCE = r"(?:file|page|doc\w*|article|readme|changelog|log|output|module|script|source|thing)"
WHOLE = re.compile(
    rf"(?i)\b(?:(?:the|this|that|its) (?:whole|entire|complete|full) (?:\w+ )?{SOURCE}\b(?! (?:name|path|url))"
    rf"|in its entirety|all of (?:it|this|that|the {SOURCE})|(?:start|top) to (?:end|finish|bottom)"
    r"|how many \w+ (?:are (?:there|in|defined|listed)|does (?:\w+ ){1,2}(?:have|contain|define|list))\b"
    r"|(?:table|list|index|count) of (?:all|every)\b|all the \w+ in (?:it|this|that|the)\b"
    r"|end to end|(?:list|find|count|extract|show|name|check)(?: me)? (?:all|every(?:thing)?)\b(?! time)"
    rf"|(?:summari[sz]e|condense|proofread|translate|audit|review) (?:it\b|(?:this|that|the) {SOURCE}|\S+[./]\w+)"
    rf"|(?:list|check|show|name) (?:them|it) all\b|anywhere in (?:this|that|the) {SOURCE}"
    r"|(?:every|each) (?:single )?(?:function|method|class|section|line|entry|string) (?:in|of) (?:it|this|that|the)\b"
    rf"|throughout\b|(?:review|audit|summary|outline|overview) of (?:this|that|the) {SOURCE}"
    r"|code review|(?:collect|proofread|gather|pull out) (?:all|every\w*)\b|first line to the last|every \w+ in it\b"
    r"|(?:complete|full|exhaustive) list\b|\bevery (?:\w+ ){1,3}in (?:this|that|the) (?:file|module)\b"
    r"|(?:change|remove|rename|replace|update)\b[^?\n]{0,80}?"
    r"\b(?:everywhere|(?:all|every) (?:occurrence|reference|use))"
    r"|leave (?:any|no)thing out|ganzen?\b|gesamten?\b|alle stellen|tout le\b|todo el\b|tutto il\b|todo o\b"
    r"|(?:are there|do you see|any) (?:any )?(?:errors|bugs|warnings|typos|mistakes|problems|failures)"
    rf"(?: in (?:it|there|(?:this|that|the) {SOURCE}|\S+[./]\w+))?\W*$"
    r"|von anfang bis ende|du début à la fin|de principio a fin|весь файл|целиком)"
    r"|全文|完整校|通篇|整个|整個|整篇|整份|全部|全体|すべて|全て|전체|전부|끝까지|从头到尾|從頭到尾|最後まで|通读|通讀|都列出|ทั้งหมด"
)
# A question can have these words, and be about one place: "Does it download the whole history?"
WHOLE_IF_ORDERED = re.compile(
    r"(?i)\b(?:the|this|that|its) (?:whole|entire|complete|full) "
    r"(?!(?:name|path|url|signature|string|word|value|response|body|text of the error)\b)"
    r"|\bin full\b|\bturn (?:it|this|that)(?: \w+)? into\b"
    r"|(?:^|[.!] |\b(?:and|you|please) )(?:add|annotate|build|check|collect|compare|convert|count|document|explain"
    r"|extract|find|flag|give|go|list|make|read|review|rewrite|sketch|sort|summari[sz]e|tell|translate|walk|write)"
    r"\b[^.!?]{0,80}?"
    r"\b(?:every(?:thing|where)?|each|all|(\w{3,12}) by \1)\b"
)
THE_END = re.compile(
    rf"(?i)\b(?:the (?:very )?(?:last|final) (?:\w+ )?(?:entry|entries|lines?|rows?|records?) (?:in|of) (?!an? |each )"
    rf"|(?:end|bottom|tail) of (?:the|this|that) {SOURCE})"
)
QUESTION = re.compile(r"(?i)[?？]|^(?:how|why|what|which|where|does|is)\b")
POLITE_ORDER = re.compile(r"(?i)\b(?:can|could|would|will) you\b")
BARE_FETCH = re.compile(
    r"(?i)(?:(?:just|please) )?(?:open|read|load|fetch|grab|skim|pull up|bring up"
    r"|(?:have|take) a (?:quick )?\w+ (?:at|of))"
    r"(?: (?:the|this|that))?(?: \S+)(?: (?:file|page|readme|module|link|source|up))?"
    r"(?: (?:for me|first|please|pls|into context))*\W*"
)
PUT_OFF = re.compile(
    r"(?i)\b(?:(?:i|we)['\u2019]ll (?:ask|tell|say|talk|need)|questions? (?:to follow|later|coming|next)|and wait\b"
    r"|in a (?:sec|second|moment|minute)\b|(?:it|this|that|\w\.\w+) for (?:now|later)\b|things to ask|so we can talk"
    r"|kommen? gleich|frage gleich|y espera|et attends)|等一下|稍后|稍後|待会|とりあえず|あとで|일단 열"
)
OPENS_THE_FILE = re.compile(
    r"(?i)\b(?:öffne|lies|schau|ouvre|regarde|lis|abre|abra|mira|lee|leia|olha|olhada|apri|leggi|guarda|occhiata"
    r"|откро|посмотр|прочит|глян|відкри|подив|nézd|nyisd)\w*(?: [\w'\u2019-]+){0,3} "
    r"(?:datei|fichier|archivo|arquivo|ficheiro|file|файл|fájl)\w*(?:[,.!]|$| (?:an|bitte|por favor|per favore)\b)"
    r"|(?:看一下|看看|看下|打开|打開|读一下|讀一下)[这這][个個份].{0,6}(?:文件|檔案?)(?:看一下|看看)?[吧。]*$"
    r"|ファイルを?(?:開いて|見て|読んで)(?:ください|おいて)|파일 ?(?:좀|을) ?(?:열어|봐|읽어)"
)
WHAT_IT_IS = re.compile(
    rf"(?i)\bwhat(?:['\u2019]?s| is) (?:it|this|that)(?: {SOURCE}| link)?(?: about| for)?(?:\W*$|, in )"
    rf"|\bwhat (?:\w+ )?(?:it|this|the {SOURCE})(?: is|['\u2019]s)(?: about| for)?\W*$"
    r"|worum (?:es geht|geht es)|de quoi (?:ça|il) parle|de qué (?:trata|va)|что это за файл|що це за файл"
    r"|[这這][个個份]?(?:文件|檔案)?是(?:做|干|幹)?什[么麼](?:文件|檔案|的)|何のファイル|무슨 파일"
)
ASKING = re.compile(r"(?i)[?？]|\b(?:how|why|which|where|whether|explain|tell me)\b")


def asks_for_all(message: str) -> bool:
    is_an_order = not QUESTION.search(message) or POLITE_ORDER.search(message)
    return bool(WHOLE.search(message) or (is_an_order and WHOLE_IF_ORDERED.search(message)))


def asks_for_the_end(message: str) -> bool:
    return bool(THE_END.search(message))


def only_fetches(message: str) -> bool:
    """As in "Open it, questions to follow", or "What is this file?", which any part of it answers."""
    opens = BARE_FETCH.fullmatch(message.strip()) or PUT_OFF.search(message) or OPENS_THE_FILE.search(message)
    return bool((opens and not ASKING.search(message)) or (len(message) <= SHORT and WHAT_IT_IS.search(message)))
