/* Phrases that label a value, stand for one, frame a reply, or tell what a number in prose refers to. */
#include "reply/phrases/tables.h"

const msv_phrase_table MSV_NULL_LITERAL_PHRASES = {
    .latin = "|none|nil|null|n/a|undefined|nan|-|--|empty|(none)|(empty)|(blank)|(null)|(n/a)|not applicable|"
             "not provided|not specified|not available|not given|ninguno|ninguna|nulo|vacío|no aplica|no disponible|"
             "no especificado|nenhum|nenhuma|vazio|não informado|não se aplica|aucun|aucune|néant|sans objet|"
             "non précisé|non disponible|keine|keiner|keine angabe|k.a|k. a|nicht angegeben|entfällt|nessuno|"
             "tidak ada|",
    .non_latin =
        "|нет|нет данных|отсутствует|не указано|н/д|无|無|暂无|没有|不适用|未提供|なし|無し|該当なし|없음|कोई नहीं|"
        "लागू नहीं|उपलब्ध नहीं|নেই|لا يوجد|لا شيء|غير متوفر|غير محدد|"};

const msv_phrase_table MSV_TYPE_NAME_PHRASES = {
    .latin = "|string|str|string[]|number|integer|int|float|boolean|bool|cadena|número|entero|booleano|inteiro|chaîne|"
             "entier|booléen|zeichenkette|ganzzahl|stringa|",
    .non_latin = "|строка|число|字符串|整数|布尔值|文字列|数値|문자열|स्ट्रिंग|पूर्णांक|سلسلة نصية|عدد صحيح|"};

const msv_phrase_table MSV_ANSWER_LABEL_PHRASES = {
    .latin = "|answer|final answer|result|output|response|respuesta|resultado|resposta|réponse|résultat|antwort|"
             "ergebnis|risposta|risultato|jawaban|hasil|hasilnya|",
    .non_latin = "|ответ|результат|答案|结果|答え|回答|結果|정답|결과|उत्तर|जवाब|परिणाम|উত্তর|الإجابة|الجواب|النتيجة|"};

const msv_phrase_table MSV_REMARK_LABEL_PHRASES = {
    .latin = "|note|notes|nb|ps|p.s|explanation|reason|reasoning|rationale|justification|thought|thoughts|thinking|"
             "steps|sorry|error|warning|caveat|disclaimer|example|sure|okay|ok|assistant|correction|edit|update|"
             "actually|however|unfortunately|alternative|alternatively|or|nota|explicación|razonamiento|ejemplo|"
             "observação|explicação|exemplo|remarque|explication|raisonnement|exemple|hinweis|anmerkung|erklärung|"
             "begründung|korrektur|beispiel|spiegazione|catatan|",
    .non_latin =
        "|примечание|пояснение|объяснение|пример|注|注意|说明|解释|理由|説明|補足|참고|नोट|स्पष्टीकरण|ملاحظة|توضيح|"};

const msv_phrase_table MSV_TEXT_LABEL_PHRASES = {
    .latin = "|summary|description|text|body|content|message|comment*|note*|reason*|explanation|rationale|detail*|"
             "reply|review|feedback|quote|abstract|question|answer|issue|resumen|descripción|texto|mensaje|resumo|"
             "descrição|mensagem|résumé|texte|zusammenfassung|beschreibung|nachricht|",
    .non_latin = "|описание|текст|сообщение|摘要|描述|内容|概要|説明|本文|विवरण|सारांश|وصف|ملخص|"};

const msv_phrase_table MSV_CITATION_PHRASES = {
    .latin = "|source*|ref|refs|reference*|citation*|cited|see|cf|footnote*|according|fuente*|véase|referencia*|"
             "fonte*|veja|referência*|voir|référence*|quelle*|siehe|vgl|vedi|sumber|",
    .non_latin = "|источник*|см|参考|来源|引用|参见|详见|出典|参照|출처|स्रोत|संदर्भ|সূত্র|المصدر|المصادر|انظر|"};

const msv_phrase_table MSV_LEAD_IN_PHRASES = {
    .latin = "|here is|here are|here's|here you go|here it is|below is|below are|sure,|sure!|okay,|certainly!|"
             "certainly,|of course!|of course,|aquí está*|aquí tienes|claro,|claro!|aqui está|aqui estão|voici|"
             "bien sûr|hier ist|hier sind|gerne!|ecco il|ecco la|berikut adalah|",
    .non_latin = "|вот|конечно,|конечно!|以下是|好的,|当然,|以下は|以下が|다음은|यह रहा|ये रहे|إليك|بالطبع|"};

const msv_phrase_table MSV_SIGN_OFF_PHRASES = {
    .latin = "|let me know|please let me know|just let me know|tell me if|hope this|hope that|hope it helps|"
             "i hope this|i hope that|feel free|is there anything|anything else|would you like|do you want|"
             "do you need|if you need|if you'd like|if you want|if you would like|if you have any|"
             "want me to|shall i|need anything|i can also|i can break|i can show|i can list|i can provide|i can "
             "explain|i can give|happy to|espero que|avísame|házmelo saber|si necesitas|"
             "si necesita|si quieres|no dudes en|necesitas algo|quieres que|se precisar|se quiser|me avise|"
             "qualquer dúvida|fique à vontade|j'espère que|n'hésitez pas|n'hésite pas|dites-moi|faites-moi savoir|"
             "si vous avez|si vous voulez|voulez-vous|souhaitez-vous|ich hoffe|lass mich wissen|lass es mich wissen|"
             "lassen sie mich wissen|sag bescheid|bei fragen|bei weiteren fragen|möchten sie|möchtest du|soll ich|"
             "spero che|spero sia|fammi sapere|semoga membantu|beri tahu saya|",
    .non_latin = "|надеюсь|дайте знать|обращайтесь|если нужно|если нужна|если у "
                 "вас|хотите|希望对|希望这|希望能|祝您|祝你|如有|如需|"
                 "如果需要|如果你需要|如果您需要|请告诉我|仅供参考|いかがでしょう|お役に立|ご参考|参考になれば|ご不明|"
                 "他に何か|必要であれば|"
                 "お知らせください|도움이 되|알려주세요|आशा है|उम्मीद है|मुझे बताएं|क्या आपको|আশা করি|أتمنى أن|آمل أن|أخبرني|"
                 "لا تتردد|هل تحتاج|هل تريد|إذا كنت بحاجة|"};

const msv_phrase_table MSV_APOLOGY_PHRASES = {
    .latin =
        "|sorry|i'm sorry|i am sorry|i cannot|i can't|i can not|i couldn't|i could not|i am unable|i'm unable|"
        "i am not able|i'm not able|i don't|i do not|i won't|unfortunately|as an ai|i apologi*|lo siento|no puedo|"
        "desculpe|não posso|não consigo|désolé*|je ne peux|leider|es tut mir leid|ich kann nicht|mi dispiace|maaf|",
    .non_latin =
        "|извините|к сожалению|я не могу|抱歉|对不起|我无法|申し訳|すみません|죄송|क्षमा करें|माफ कीजिए|দুঃখিত|عذرا|"
        "آسف|لا أستطيع|لا يمكنني|"};

const msv_phrase_table MSV_COMMENTARY_PHRASES = {
    .latin = "|this is the|this was|this one|that is the|that's|the above|these|both|all of|i used|i left|i found|"
             "i've|i have|i chose|i picked|i selected|i classified|i extracted|i assumed|i guessed|i inferred|"
             "este es el|esta es la|he elegido|elegí|este é o|esta é a|escolhi|j'ai choisi|das ist der|das ist die|"
             "ich habe|ho scelto|",
    .non_latin = "|я выбрал*|以上是|以上为|我选择|以上です|以上が|मैंने|اخترت|"};

const msv_phrase_table MSV_SPEECH_VERB_PHRASES = {
    .latin = "|said|says|asked|asks|replied|answered|added|cried|shouted|yelled|whispered|muttered|murmured|called|"
             "exclaimed|sighed|laughed|snapped|told|wrote|dijo|preguntó|respondió|gritó|disse|perguntou|respondeu|"
             "dit|demanda*|répondit|sagte|fragte|rief|antwortete|chiese|kata|",
    .non_latin = "|сказал*|спросил*|ответил*|说|问|と言|と尋|말했|물었|कहा|पूछा|قال*|سأل*|"};

const msv_phrase_table MSV_CONCLUSION_PHRASES = {
    .latin = "|^so|, so|therefore|thus|hence|in total|altogether|in fact|actually|really|correct*|"
             "por lo tanto|por tanto|así que|entonces|en total|portanto|então|no total|corret*|donc|au total|"
             "en réalité|also sind|also ist|^also,|daher|somit|insgesamt|tatsächlich|richtig*|quindi|dunque|jadi|",
    .non_latin =
        "|итак|итого|значит|следовательно|поэтому|получа*|правильн*|所以|因此|总共|一共|实际上|应该是|正确|したがって|"
        "よって|つまり|実際は|正しく|따라서|इसलिए|अतः|कुल|সুতরাং|إذن|لذلك|بالتالي|الصحيح*|"};

const msv_phrase_table MSV_CONFIDENCE_PHRASES = {
    .latin = "|confiden*|certain*|sure|accura*|margin of error|confianza|segur*|certeza|confian*|sûr*|sicher*|"
             "konfidenz|zuversicht*|sicur*|yakin|keyakinan|",
    .non_latin = "|уверен*|置信|把握|确定|信心|確信|信頼度|自信|확신|신뢰|विश्वास|यकीन|आश्वस्त|ثقة|متأكد|واثق|"};

const msv_phrase_table MSV_RELATED_AMOUNT_PHRASES = {
    .latin = "|subtotal|tax|taxes|vat|shipping|postage|discount|fee|fees|deposit|includes|including|excludes|"
             "excluding|line item*|average|median|iva|impuesto*|envío|descuento|incluye|imposto*|frete|desconto|"
             "inclui|sous-total|tva|remise|inclut|comprend|zwischensumme|mwst|ust|versand*|rabatt|enthält|inklusive|",
    .non_latin =
        "|ндс|налог*|доставк*|скидк*|включа*|税|运费|折扣|小计|包含|送料|割引|小計|含み|부가세|जीएसटी|छूट|शामिल|"
        "ضريبة|شحن|خصم|يشمل|"};

const msv_phrase_table MSV_REFERENCE_PREFIX_PHRASES = {
    .latin = "|page|pages|p|pp|section|chapter|paragraph|clause|article|appendix|table|figure|fig|line|lines|row|rows|"
             "steps|sections|"
             "column|step|item|rule|note|footnote|slide|sheet|vol|version|no|nr|invoice|order|ticket|case|error|code|"
             "http|iso|rfc|within|net|since|as of|out of|página|pág|sección|capítulo|artículo|tabla|línea|paso|factura|"
             "plazo de|seção|artigo|tabela|linha|passo|fatura|prazo de|chapitre|tableau|ligne|étape|facture|sous|"
             "depuis|seite|abschnitt|kapitel|absatz|tabelle|zeile|schritt|rechnung|innerhalb von|seit|pagina|sezione|"
             "halaman|",
    .non_latin = "|стр|странице|страница|страницу|раздел|разделе|глава|главе|пункт|пункте|строка|строке|таблице|шаг|"
                 "в течение|第|月|पृष्ठ|पेज|खंड|धारा|পৃষ্ঠা|صفحة|الصفحة|القسم|الفصل|رقم|خلال|"};

const msv_phrase_table MSV_REFERENCE_SUFFIX_PHRASES = {
    .latin = "|am|pm|a.m|p.m|o'clock|uhr|utc|gmt|days ago|weeks ago|months ago|years ago|hours ago|",
    .non_latin = "|月|号|ページ|行目|番目|日以内|天内|페이지|쪽|월|बजे|"};

const msv_phrase_table MSV_MONTH_PHRASES = {
    .latin = "|january|february|march|april|may|june|july|august|september|october|november|december|jan|feb|mar|apr|"
             "jun|jul|aug|sep|sept|oct|nov|dec|enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|"
             "noviembre|diciembre|janeiro|fevereiro|março|maio|junho|julho|setembro|outubro|novembro|dezembro|janvier|"
             "février|mars|avril|mai|juin|juillet|août|septembre|octobre|novembre|décembre|januar|februar|märz|juni|"
             "juli|oktober|dezember|",
    .non_latin = "|января|февраля|марта|апреля|мая|июня|июля|августа|сентября|октября|ноября|декабря|जनवरी|फरवरी|मार्च|"
                 "अप्रैल|मई|जून|जुलाई|अगस्त|सितंबर|अक्टूबर|नवंबर|दिसंबर|يناير|فبراير|مارس|أبريل|مايو|يونيو|يوليو|أغسطس|"
                 "سبتمبر|أكتوبر|نوفمبر|ديسمبر|"};

const msv_phrase_table MSV_MULTIPLIER_PHRASES = {
    .latin = "|k|bn|thousand|million*|billion*|trillion|lakh*|crore*|mil|mille|millón|millones|milhão|milhões|"
             "milliard*|tausend|mio|mrd|ribu|juta|",
    .non_latin = "|тыс*|млн|млрд|миллион*|миллиард*|千|万|亿|億|만|억|हजार|लाख|करोड|ألف|مليون|مليار|"};
